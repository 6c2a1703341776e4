#include "store/clickhouse/server/schema.hpp"

#include <algorithm>
#include <map>

#include "store/clickhouse/server/series_rows.hpp"
#include "store/table_view.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::string_view kCellTypes =
    "tbl String, sensor String, col String, time Int64, kind UInt8, num Float64, bits UInt64, str String, ver UInt64";
constexpr Duration kPartitionWidth = 28 * kDay;

struct Table {
  std::string_view name;
  std::string_view columns;
  std::string_view sorting_key;
  std::string partitioning;
  std::string_view shard_key = "cityHash64(sensor)";
  bool aggregates = false;  ///< How rows with one key merge. Otherwise the highest `ver` wins.
  size_t granule_rows = 8192;
};

std::vector<Table> all_tables() {
  const auto cells = [](KeyOrder order, std::string_view key) {
    return Table{name_of(order), kCellTypes, key, fmt::format("PARTITION BY intDiv(time, {})", kPartitionWidth)};
  };
  return {cells(KeyOrder::BySensor, "tbl, sensor, col, time"),
          cells(KeyOrder::ByTime, "tbl, time, sensor, col"),
          {"catalog", "origin UInt64, seq UInt64, ver UInt64, changes String", "origin, seq", "", "origin"},
          {.name = "series",
           .columns = kSeriesTypes,
           .sorting_key = "tbl, sensor, col",
           .aggregates = true,
           .granule_rows = 1024}};
}

void create(Client& client, const ClickHouseOptions& options, const Table& table) {
  const auto create_table = [&](std::string_view name, std::string_view engine) {
    client.execute(fmt::format("CREATE TABLE IF NOT EXISTS `{}`.{}{} ({}) ENGINE = {}", options.database, name,
                               on_cluster(options), table.columns, engine));
  };
  const std::string_view engine = table.aggregates ? "AggregatingMergeTree" : "ReplacingMergeTree";
  const std::string rest = fmt::format("{} ORDER BY ({}) SETTINGS index_granularity = {}", table.partitioning,
                                       table.sorting_key, table.granule_rows);
  if (options.cluster.empty())
    return create_table(table.name, fmt::format("{}({}) {}", engine, table.aggregates ? "" : "ver", rest));
  // Skipping a block that it has seen before, ClickHouse would skip the repeat of one that it has lost.
  create_table(local_name(options, table.name),
               fmt::format("Replicated{}('/clickhouse/tables/{{shard}}/{}/{}', '{{replica}}'{}) {}, "
                           "replicated_deduplication_window = 0",
                           engine, options.database, table.name, table.aggregates ? "" : ", ver", rest));
  // For users' own SQL. The daemon speaks to each shard itself, and places rows as this table would.
  create_table(table.name, fmt::format("Distributed('{}', '{}', '{}', {})", options.cluster, options.database,
                                       local_name(options, table.name), table.shard_key));
}

}  // namespace

std::vector<std::string_view> table_names() {
  std::vector<std::string_view> names;
  for (const Table& table : all_tables()) names.push_back(table.name);
  return names;
}

std::string_view sorting_key(std::string_view table) {
  const std::vector<Table> tables = all_tables();
  return std::ranges::find(tables, table, &Table::name)->sorting_key;
}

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
  std::map<std::string, std::string, std::less<>> engines;
  for (Rows rows =
           client.select(fmt::format("name, engine FROM system.tables WHERE database = '{}'", options.database));
       rows.next();) {
    std::string& engine = engines[std::string(rows.text())];
    engine = rows.text();
  }
  if (engines.contains("catalog") && (engines["catalog"] == "Distributed") == options.cluster.empty()) {
    throw Misconfigured(fmt::format("database {} was made {} `cluster`; set that as it was, or name another `database`",
                                    options.database, options.cluster.empty() ? "with" : "without"));
  }
  // A change to the whole cluster needs every server, so none is made without need.
  const std::vector<Table> tables = all_tables();
  if (engines.contains(tables.back().name)) return;
  client.execute(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`{}", options.database, on_cluster(options)));
  for (const Table& table : tables) {
    if (!engines.contains(table.name)) create(client, options, table);
  }
}

}  // namespace weft::clickhouse
