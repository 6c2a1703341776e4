#pragma once

#include "store/clickhouse/server/monitor.hpp"

namespace weft::clickhouse {

/// A fetch from a server that has frozen or lost power hangs, in 18.16 for half an hour, and no other replica is asked
/// for that part meanwhile. So the survivors may each lack a write that another has, and none can answer a read. This
/// inserts the rows of such parts into one of them, which is safe since every table takes a row twice. Thread-safe.
class PartCopier {
 public:
  PartCopier(const ClickHouseOptions& options, Parameters insert_settings)
      : options_(options), insert_settings_(std::move(insert_settings)) {}

  /// Gives one replica what the others hold, starting no part after `deadline`. It does nothing if it has just tried,
  /// or is doing so.
  void complete_one(std::span<const Report> reports, Instant deadline);
  /// What a running replica holds, with the parts whose rows were copied to it.
  [[nodiscard]] Holdings held_by(const Report& replica);

 private:
  struct Copies {
    Holdings holdings;
    uint64_t outages = 0;  ///< Of their replica. It may lose them in its next.
  };

  /// False if it could not copy all that `target` lacks.
  bool copy(const Report& source, const Report& target, Instant deadline);
  void record(const Report& target, const Holdings& copied);

  const ClickHouseOptions& options_;
  Parameters insert_settings_;
  std::mutex copying_mutex_;
  Instant next_try_;  ///< Under `copying_mutex_`.
  std::mutex mutex_;
  std::map<const Client*, Copies> copies_;
};

}  // namespace weft::clickhouse
