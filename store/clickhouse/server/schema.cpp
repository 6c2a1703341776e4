#include "store/clickhouse/server/schema.hpp"

#include "store/table_view.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::string_view kCellTypes =
    "tbl String, sensor String, col String, time Int64, kind UInt8, num Float64, bits UInt64, str String, ver UInt64";
constexpr Duration kPartitionWidth = 28 * kDay;

void create(Client& client, const ClickHouseOptions& options, std::string_view name, std::string_view columns,
            std::string_view keys, std::string_view shard_key) {
  const auto create_table = [&](std::string_view table, std::string_view engine) {
    client.execute(fmt::format("CREATE TABLE IF NOT EXISTS `{}`.{}{} ({}) ENGINE = {}", options.database, table,
                               on_cluster(options), columns, engine));
  };
  if (options.cluster.empty()) return create_table(name, fmt::format("ReplacingMergeTree(ver) {}", keys));
  // Skipping a block that it has seen before, ClickHouse would skip the repeat of one that it has lost.
  create_table(local_name(options, name),
               fmt::format("ReplicatedReplacingMergeTree('/clickhouse/tables/{{shard}}/{}/{}', '{{replica}}', ver) {} "
                           "SETTINGS replicated_deduplication_window = 0",
                           options.database, name, keys));
  // For users' own SQL. The daemon speaks to each shard itself, and places rows as this table would.
  create_table(name, fmt::format("Distributed('{}', '{}', '{}', {})", options.cluster, options.database,
                                 local_name(options, name), shard_key));
}

}  // namespace

std::string local_name(const ClickHouseOptions& options, std::string_view table) {
  return fmt::format("{}{}", table, options.cluster.empty() ? "" : "_shard");
}

std::string local_table(const ClickHouseOptions& options, std::string_view table) {
  return fmt::format("`{}`.{}", options.database, local_name(options, table));
}

std::string on_cluster(const ClickHouseOptions& options) {
  return options.cluster.empty() ? "" : fmt::format(" ON CLUSTER `{}`", options.cluster);
}

void create_missing_tables(Client& client, const ClickHouseOptions& options) {
  // A change to the whole cluster needs every server, so none is made without need. The catalog is made last.
  std::string engine;
  for (Rows rows = client.select(
           fmt::format("engine FROM system.tables WHERE database = '{}' AND name = 'catalog'", options.database));
       rows.next();) {
    engine = rows.text();
  }
  if (engine.empty()) {
    client.execute(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`{}", options.database, on_cluster(options)));
    for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
      create(client, options, name_of(order), kCellTypes,
             fmt::format("PARTITION BY intDiv(time, {}) ORDER BY (tbl, {})", kPartitionWidth,
                         order == KeyOrder::BySensor ? "sensor, col, time" : "time, sensor, col"),
             "cityHash64(sensor)");
    }
    create(client, options, "catalog", "origin UInt64, seq UInt64, ver UInt64, changes String",
           "ORDER BY (origin, seq)", "origin");
  } else if ((engine == "Distributed") == options.cluster.empty()) {
    throw Misconfigured(fmt::format("database {} was made {} `cluster`; set that as it was, or name another `database`",
                                    options.database, options.cluster.empty() ? "with" : "without"));
  }
}

}  // namespace weft::clickhouse
