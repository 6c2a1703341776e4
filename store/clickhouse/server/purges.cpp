#include "store/clickhouse/server/purges.hpp"

#include <thread>

#include "store/clickhouse/server/series_upkeep.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::chrono::hours kMergePatience{1};
constexpr std::chrono::milliseconds kPurgePoll{100};

void drop_rows(Database& database, std::string_view table, std::span<const std::string> conditions,
               const std::stop_token& stop) {
  // Each statement rewrites every part that it touches, so conditions share them.
  std::vector<std::string> alternatives;
  for (const std::string& condition : conditions) {
    if (database.select_number(fmt::format("toUInt64(1) FROM {} WHERE {} LIMIT 1", table, condition), stop) == 0)
      continue;
    const bool has_room = !alternatives.empty() && alternatives.back().size() < kPurgeBytes;
    (has_room ? alternatives.back() += " OR " : alternatives.emplace_back()) += fmt::format("({})", condition);
  }
  for (const std::string& rows : alternatives)
    database.execute(fmt::format("ALTER TABLE {}{} DELETE WHERE {}", table, on_cluster(database.options()), rows));
}

}  // namespace

void purge_cells(Database& database, std::span<const std::string> conditions, const std::stop_token& stop) {
  drop_rows(database, database.series(), std::array{spent_series()}, stop);
  mark_purged(database, conditions, stop);
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime})
    drop_rows(database, database.table(order), conditions, stop);
}

void merge_tables(Database& database) {
  const ClickHouseOptions& options = database.options();
  // In 18.16 only a shard's leader can be told to merge, and a purge skips the newest part until another comes.
  if (!options.cluster.empty()) return;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(options.timeout);
  const std::string unfinished =
      fmt::format("count() FROM system.mutations WHERE database = '{}' AND is_done = 0", options.database);
  for (; database.select_number(unfinished) > 0; std::this_thread::sleep_for(kPurgePoll)) {
    if (std::chrono::steady_clock::now() > deadline)
      fail(Fault::Unavailable, "ClickHouse is still dropping deleted readings; ask again later");
  }
  for (const auto& table : {database.table(KeyOrder::BySensor), database.table(KeyOrder::ByTime), database.series()})
    database.execute(fmt::format("OPTIMIZE TABLE {} FINAL", table), kMergePatience);
}

}  // namespace weft::clickhouse
