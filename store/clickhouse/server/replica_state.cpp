#include "store/clickhouse/server/replica_state.hpp"

#include <algorithm>

#include <boost/algorithm/string/split.hpp>
#include <fmt/ranges.h>

#include "store/clickhouse/server/schema.hpp"

namespace weft::clickhouse {
namespace {

enum class Item : uint8_t { Part = 0, Merge = 1, FailedFetch = 2, InactiveTable = 3 };

/// A table that has yet to read its queue gives the time since 1970 as its delay.
constexpr std::string_view kItems =
    "* FROM (SELECT toUInt8(0) AS item, table, name, '' AS sources "
    "FROM system.parts WHERE {0} AND active "
    "UNION ALL SELECT toUInt8(type = 'MERGE_PARTS' ? 1 : 2), table, new_part_name, "
    "arrayStringConcat(parts_to_merge, ' ') FROM system.replication_queue "
    "WHERE {0} AND (type = 'MERGE_PARTS' OR (type = 'GET_PART' AND last_exception != '')) "
    "UNION ALL SELECT toUInt8(3), table, '', '' "
    "FROM system.replicas WHERE {0} AND (is_readonly OR is_session_expired OR absolute_delay > 1e9))";

struct Merge {
  std::string table;
  std::vector<std::string> sources;
  std::string result;
};

/// Users may keep tables of their own in the database.
std::string is_own_table(const ClickHouseOptions& options) {
  std::vector<std::string> names;
  for (const std::string_view table : table_names()) names.push_back(local_name(options, table));
  return fmt::format("database = '{}' AND table IN ('{}')", options.database, fmt::join(names, "', '"));
}

}  // namespace

ReplicaState read_replica_state(Client& server, const ClickHouseOptions& options, const std::stop_token& stop) {
  ReplicaState state;
  std::vector<Merge> merges;
  std::map<std::pair<std::string, std::string>, size_t> parts;
  for (Rows rows = server.select(fmt::format(kItems, is_own_table(options)), stop); rows.next();) {
    const auto item = rows.fixed<Item>();
    const std::string table(rows.text());
    const std::string part(rows.text());
    const std::string_view sources = rows.text();
    if (item == Item::Part) {
      state.holdings.add(table, part);
      state.most_parts = std::max(state.most_parts, ++parts[{table, part.substr(0, part.find('_'))}]);
    } else if (item == Item::Merge) {
      Merge& merge = merges.emplace_back(Merge{.table = table, .result = part});
      boost::split(merge.sources, sources, [](char letter) { return letter == ' '; });
    } else if (item == Item::FailedFetch) {
      state.failed_fetches.add(table, part);
    } else {
      state.is_inactive = true;
    }
  }
  // One merge's result may be another's source.
  const auto add = [&](const Merge& merge) {
    return state.holdings.add_merge(merge.table, merge.sources, merge.result);
  };
  for (bool has_grown = true; has_grown;) has_grown = std::erase_if(merges, add) > 0;
  return state;
}

}  // namespace weft::clickhouse
