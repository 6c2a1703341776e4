#include "store/clickhouse/write/purger.hpp"

#include "store/clickhouse/server/purges.hpp"
#include "store/clickhouse/server/quorum_parts.hpp"
#include "store/clickhouse/write/purge_conditions.hpp"
#include "store/view/deletion_rules.hpp"

namespace weft::clickhouse {
namespace {

/// ClickHouse carries out the purges that wait together in one rewrite.
constexpr size_t kSurplusBytesAtOnce = 4 * kMiB;

void append(std::vector<std::string> more, std::vector<std::string>& conditions) {
  std::ranges::move(more, std::back_inserter(conditions));
}

std::vector<std::string> cells_of(const RangeDelete& deleted) {
  return cells_in(deleted.key, NamedRange::read(deleted.range), deleted.erasure.version);
}

/// Without the nulls. A purge goes part by part, so a null that went with the value it hides could go before it.
std::vector<std::string> values_of(const RangeDelete& deleted) {
  std::vector<std::string> conditions = cells_of(deleted);
  for (std::string& condition : conditions) condition += " AND kind != 0";
  return conditions;
}

}  // namespace

View Purger::view_of(KnownTable table) {
  return {database_, std::move(table), catalog_.retention_clock().now(), memory_};
}

std::vector<KnownTable> Purger::tables() {
  catalog_.refresh();
  return catalog_.inspect([](const Mirror& mirror) { return mirror.tables(); });
}

RangeDeletes Purger::deletes_in(const KnownTable& table) const {
  return catalog_.inspect([&](const Mirror& mirror) { return mirror.deletes(table.name()); });
}

std::vector<std::string> Purger::expired_cells_in(const KnownTable& table) {
  std::vector<std::string> conditions;
  const View view = view_of(table);
  for (const auto& expired : all_expired(view, view.settings()))
    append(cells_in(table.key, NamedRange::of(*expired, *table.catalog.table), catalog_.next_version()), conditions);
  return conditions;
}

void Purger::purge_expired(const KnownTable& table, const std::stop_token& stop) {
  purge_cells(database_, expired_cells_in(table), stop);
}

void Purger::purge_surplus(const KnownTable& table, const std::stop_token& stop) {
  const View view = view_of(table);
  const Version version = catalog_.next_version();
  std::vector<std::string> conditions;
  size_t bytes = 0;
  const auto purge_gathered = [&] {
    wait_for_short_purge_queue(database_, stop);
    // A limit that was raised meanwhile may show some of them.
    if (!is_looser(*catalog_.table(table.name()).catalog.state->settings(), view.settings()))
      purge_cells(database_, conditions, stop);
    conditions.clear();
    bytes = 0;
  };
  for_each_surplus(view, view.settings(), view.everything(), stop, [&](const Tombstones& surplus) {
    for (const auto& tombstone : surplus) {
      for (std::string& condition : cells_under_spans(table.key, *tombstone, *table.catalog.table, version)) {
        bytes += conditions.emplace_back(std::move(condition)).size();
        if (bytes >= kSurplusBytesAtOnce) purge_gathered();
      }
    }
  });
  if (!conditions.empty()) purge_gathered();
}

void Purger::purge(const std::stop_token& stop) {
  const std::vector<KnownTable> known = tables();
  release_quorum_parts(database_, stop);
  std::vector<std::string> conditions;
  for (const std::string& key : catalog_.inspect([](const Mirror& mirror) { return mirror.dropped_keys(); }))
    conditions.push_back("tbl = " + literal(key));
  std::map<Version, Time> purged_at;
  for (const KnownTable& table : known) {
    append(expired_cells_in(table), conditions);
    for (const auto& deleted : deletes_in(table)) {
      append(deleted->is_overwritten ? values_of(*deleted) : cells_of(*deleted), conditions);
      const Version version = deleted->erasure.version;
      purged_at[version] = first_purged_at_.try_emplace(version, system_time()).first->second;
    }
  }
  first_purged_at_ = std::move(purged_at);
  purge_cells(database_, conditions, stop);
  for (const KnownTable& table : known) purge_surplus(table, stop);
}

void Purger::end_purged_deletes(const std::stop_token& stop) {
  const auto is_done = [&](const RangeDelete& deleted) {
    // By then, an insert that knew nothing of the delete has ended.
    const auto purged = first_purged_at_.find(deleted.erasure.version);
    return purged != first_purged_at_.end() && purged->second < system_time() - kLongestRace &&
           are_gone_everywhere(database_, values_of(deleted), stop);
  };
  std::vector<std::string> cells;
  InsertBatch records;
  std::string changes;
  for (const KnownTable& table : tables()) {
    for (const auto& deleted : deletes_in(table)) {
      if (!is_done(*deleted)) continue;
      append(cells_of(*deleted), cells);
      add_purged(*deleted, records);
      changes += change::note_purged(table.name(), table.life, deleted->erasure.version);
    }
  }
  if (changes.empty()) return;
  // That takes the nulls, and what an insert that raced the first purge has left in `series`.
  purge_cells(database_, cells, stop);
  sequencer_.insert(records);
  sequencer_.publish(changes);
}

}  // namespace weft::clickhouse
