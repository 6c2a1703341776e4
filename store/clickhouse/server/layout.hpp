#pragma once

#include "store/clickhouse/server/client.hpp"

namespace weft::clickhouse {

/// The shards of a cluster, as `remote_servers` has them.
struct Layout {
  struct Shard {
    size_t replicas;
    size_t quorum;
  };

  std::vector<Shard> shards;
  /// A row belongs to the shard in the slot of its key's remainder. A shard has as many slots as its weight.
  std::vector<size_t> slots;
};

/// Where a server stands in the cluster.
struct Place {
  size_t shard;         ///< From 0.
  std::string replica;  ///< Its macro.
  bool operator==(const Place&) const = default;
};

/// Throws Misconfigured if there is no such cluster, or `urls` or `quorum` do not fit it.
Layout read_layout(Client& any_server, const ClickHouseOptions& options);
Place read_place(Client& server, const ClickHouseOptions& options, const std::stop_token& stop);

}  // namespace weft::clickhouse
