#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "store/clickhouse/server/client.hpp"

namespace weft::clickhouse {

/// Lets a read see a write that only a quorum is known to have. Reads pass over a replica that is `kStaleAfter` behind,
/// so a write is safe to acknowledge once every running replica has it, or once it is that old. Thread-safe.
class Replicas {
 public:
  /// `servers` is how many the cluster has. If `urls` names fewer, some cannot be asked, and each wait is a full one.
  Replicas(const ClickHouseOptions& options, size_t servers);

  /// Returns when no replica that answers reads lacks what was inserted before the call.
  void wait_for_inserts();

 private:
  void wait_for(Client& server, const std::stop_token& stop) const;

  std::string database_;
  std::deque<Client> servers_;
  bool knows_all_;
};

}  // namespace weft::clickhouse
