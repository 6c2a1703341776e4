#include "store/clickhouse/server/quorum_parts.hpp"

#include "store/clickhouse/server/literal.hpp"

namespace weft::clickhouse {
namespace {

/// The row that takes a part's place has defaults, but for one column of 8 bytes.
struct Placeholder {
  std::string_view column;
  std::string_view value;      ///< SQL over the part's rows, which keeps it in their partition.
  std::string_view condition;  ///< Only a placeholder meets it.
};

void release(Client& server, const ClickHouseOptions& options, std::string_view table, const Placeholder& placeholder,
             const std::stop_token& stop) {
  std::string path;
  const std::string path_if_old =
      fmt::format("zookeeper_path FROM system.replicas WHERE database = '{}' AND table = '{}' AND version() < '21'",
                  options.database, local_name(options, table));
  for (Rows rows = server.select(path_if_old, stop); rows.next();) path = rows.text();
  if (path.empty()) return;

  std::string parts;
  const std::string last_parts = fmt::format(
      "arrayJoin(extractAll(value, '[-0-9al]+_[0-9_]+')) FROM system.zookeeper WHERE path = {} AND name = 'last_part'",
      literal(path + "/quorum"));
  for (Rows rows = server.select(last_parts, stop); rows.next();)
    parts += (parts.empty() ? "" : ",") + literal(rows.text());
  if (parts.empty()) return;

  ByteWriter placeholders;
  const std::string values = fmt::format("{} FROM {} WHERE _part IN ({}) GROUP BY _part HAVING countIf({}) = 0",
                                         placeholder.value, local_table(options, table), parts, placeholder.condition);
  for (Rows rows = server.select(values, stop); rows.next();) placeholders.fixed(rows.fixed<uint64_t>());
  if (placeholders.size() == 0) return;
  Parameters settings;
  settings.add("insert_quorum", "2");
  server.insert(fmt::format("{} ({})", local_table(options, table), placeholder.column), settings, placeholders.view());
}

}  // namespace

void release_quorum_parts(Database& database, const std::stop_token& stop) {
  const ClickHouseOptions& options = database.options();
  if (options.cluster.empty()) return;
  for (Client* const server : database.all_servers_if_in_step()) {
    for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime})
      release(*server, options, name_of(order), {"time", "any(time)", "tbl = ''"}, stop);
    release(*server, options, "catalog", {"origin", "toUInt64(0)", "origin = 0"}, stop);
  }
}

}  // namespace weft::clickhouse
