#include "store/clickhouse/server/layout.hpp"

namespace weft::clickhouse {

Layout read_layout(Client& any_server, const ClickHouseOptions& options) {
  Layout layout;
  size_t servers = 0;
  for (Rows rows = any_server.select(fmt::format("count(), toUInt64(any(shard_weight)) FROM system.clusters "
                                                 "WHERE cluster = '{}' GROUP BY shard_num ORDER BY shard_num",
                                                 options.cluster));
       rows.next();) {
    const auto replicas = rows.fixed<uint64_t>();
    if (options.quorum > replicas)
      throw Misconfigured(fmt::format("`quorum` is {}, but a shard has only {} replicas", *options.quorum, replicas));
    layout.slots.insert(layout.slots.end(), rows.fixed<uint64_t>(), layout.shards.size());
    layout.shards.push_back({replicas, options.quorum.value_or(replicas / 2 + 1)});
    servers += replicas;
  }
  if (layout.slots.empty()) {
    throw Misconfigured(
        fmt::format("ClickHouse has no cluster \"{}\"; `cluster` names one of its remote_servers", options.cluster));
  }
  if (options.urls.size() < servers) {
    throw Misconfigured(fmt::format("cluster \"{}\" has {} servers, and `urls` names {}; list every one",
                                    options.cluster, servers, options.urls.size()));
  }
  return layout;
}

Place read_place(Client& server, const ClickHouseOptions& options, const std::stop_token& stop) {
  std::vector<Place> places;
  // In 18.16 `is_local` is true for every replica of the server's shard.
  for (Rows rows = server.select(fmt::format("toUInt64(shard_num - 1) AS shard, "
                                             "assumeNotNull((SELECT any(substitution) FROM system.macros "
                                             "WHERE macro = 'replica')) "
                                             "FROM system.clusters WHERE cluster = '{}' AND is_local GROUP BY shard",
                                             options.cluster),
                                 stop);
       rows.next();) {
    places.push_back({rows.fixed<uint64_t>(), std::string(rows.text())});
  }
  if (places.size() != 1) {
    throw Misconfigured(fmt::format("it finds itself in {} shards of cluster \"{}\"; check its remote_servers",
                                    places.size(), options.cluster));
  }
  return places[0];
}

}  // namespace weft::clickhouse
