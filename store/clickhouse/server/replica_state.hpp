#pragma once

#include "store/clickhouse/server/client.hpp"
#include "store/clickhouse/server/holdings.hpp"

namespace weft::clickhouse {

/// What one server says of the database's replicated tables.
struct ReplicaState {
  Holdings holdings;
  Holdings failed_fetches;    ///< It has tried in vain to fetch these, and will again.
  size_t most_parts = 0;      ///< In any one partition.
  bool is_read_only = false;  ///< It has no ZooKeeper session, so it fetches nothing either.
};

ReplicaState read_replica_state(Client& server, const ClickHouseOptions& options, const std::stop_token& stop);

}  // namespace weft::clickhouse
