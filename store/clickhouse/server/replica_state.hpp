#pragma once

#include "store/clickhouse/server/client.hpp"
#include "store/clickhouse/server/holdings.hpp"

namespace weft::clickhouse {

/// What one server says of the database's replicated tables.
struct ReplicaState {
  Holdings holdings;
  Holdings failed_fetches;  ///< It has tried in vain to fetch these, and will again.
  size_t most_parts = 0;    ///< In any one partition.
  /// It neither fetches nor gives parts: it has no ZooKeeper session, or has restarted and waits for its old one to
  /// end. In that wait, 18.16 still takes inserts.
  bool is_inactive = false;
};

ReplicaState read_replica_state(Client& server, const ClickHouseOptions& options, const std::stop_token& stop);

}  // namespace weft::clickhouse
