#include "store/clickhouse/server/purges.hpp"

#include <thread>

#include "store/clickhouse/server/series_upkeep.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::chrono::hours kMergePatience{1};
constexpr std::chrono::milliseconds kPurgePoll{100};
constexpr uint64_t kShortPurgeQueue = 16;

std::string any_row(std::string_view table, std::string_view condition) {
  return fmt::format("toUInt64(1) FROM {} WHERE {} LIMIT 1", table, condition);
}

/// Until no shard has more than `most` left to do, of those that meet a condition.
void wait_for_purges(Database& database, uint64_t most, std::string_view condition, std::chrono::nanoseconds patience,
                     const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const std::string too_many =
      fmt::format("toUInt64(count() > {}) FROM system.mutations WHERE database = '{}' AND is_done = 0 AND {}", most,
                  database.options().database, condition);
  for (; database.select_number(too_many, stop) > 0; std::this_thread::sleep_for(kPurgePoll)) {
    if (std::chrono::steady_clock::now() > deadline || stop.stop_requested())
      fail(Fault::Unavailable, "ClickHouse is still dropping deleted readings; ask again later");
  }
}

}  // namespace

void purge_rows(Database& database, std::string_view table, std::span<const std::string> conditions,
                const std::stop_token& stop) {
  // Each statement rewrites every part that it touches, so conditions share them.
  std::vector<std::string> alternatives;
  for (const std::string& condition : conditions) {
    if (database.select_number(any_row(table, condition), stop) == 0) continue;
    const bool has_room = !alternatives.empty() && alternatives.back().size() < kPurgeBytes;
    (has_room ? alternatives.back() += " OR " : alternatives.emplace_back()) += fmt::format("({})", condition);
  }
  for (const std::string& rows : alternatives) database.delete_rows(table, rows);
}

void purge_cells(Database& database, std::span<const std::string> conditions, const std::stop_token& stop) {
  purge_rows(database, database.series(), std::array{spent_series()}, stop);
  mark_purged(database, conditions, stop);
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime})
    purge_rows(database, database.table(order), conditions, stop);
}

bool are_gone_everywhere(Database& database, std::span<const std::string> conditions, const std::stop_token& stop) {
  const std::vector<Client*> servers = database.all_servers_if_in_step();
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
    for (Client* const server : servers) {
      for (const std::string& condition : conditions) {
        if (server->select(any_row(database.table(order), condition), stop).next()) return false;
      }
    }
  }
  return !servers.empty();
}

void wait_for_short_purge_queue(Database& database, const std::stop_token& stop) {
  // Only recent ones count: where a quorum part is left, none is ever done.
  wait_for_purges(database, kShortPurgeQueue, "create_time > now() - 600", kMergePatience, stop);
}

void merge_tables(Database& database) {
  // In 18.16 only a shard's leader can be told to merge.
  if (!database.options().cluster.empty()) return;
  wait_for_purges(database, 0, "1", std::chrono::nanoseconds(database.options().timeout), {});
  for (const std::string& table :
       {database.table(KeyOrder::BySensor), database.table(KeyOrder::ByTime), database.series(), database.catalog()})
    database.execute(fmt::format("OPTIMIZE TABLE {} FINAL", table), kMergePatience);
}

}  // namespace weft::clickhouse
