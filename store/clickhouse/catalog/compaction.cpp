#include "store/clickhouse/catalog/compaction.hpp"

#include "store/clickhouse/server/purges.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kInsertBytes = 8 * kMiB;

bool is_older_than(const Seal& seal, Duration age) { return seal.made < system_time() - age; }

/// The lowest number that each origin has among its entries before `end`.
std::map<uint64_t, uint64_t> first_entries(Database& database, Version end, const std::stop_token& stop) {
  std::map<uint64_t, uint64_t> firsts;
  const std::string query = fmt::format("origin, min(seq) FROM {} WHERE origin >= {} AND ver < {} GROUP BY origin",
                                        database.catalog(), kFirstEntryOrigin, end);
  for (Rows rows = database.select(query, stop); rows.next();) {
    uint64_t& first = firsts[rows.fixed<uint64_t>()];
    first = rows.fixed<uint64_t>();
  }
  return firsts;
}

uint64_t count_entries(const Origins& origins) {
  uint64_t count = 0;
  for (const auto& [origin, progress] : origins) count += progress.through + progress.beyond.size();
  return count;
}

}  // namespace

void snapshot_catalog(Database& database, SharedCatalog& catalog, Duration interval, const std::stop_token& stop) {
  catalog.refresh();
  const Seal last = current_seal(database, stop);
  // The version's low bits keep two daemons' cuts apart.
  Seal seal{.cut = first_version_at(system_time() - kLongestRace) + catalog.next_version() % (1U << kDaemonBits)};
  if (!is_older_than(last, interval) || seal.cut <= last.cut || first_entries(database, seal.cut, stop).empty()) return;

  // A pool of its own, or writes with new names would be refused meanwhile.
  MemoryPool pool(catalog.capacity_bytes());
  Mirror mirror(pool, {}, UINT64_MAX);
  CatalogReader reader(database, seal.cut);
  reader.load(mirror, stop);
  seal.folded = reader.applied();
  if (count_entries(seal.folded) == count_entries(last.folded)) return;

  InsertBatch rows;
  mirror.write_snapshot(seal.cut, [&](std::string_view part) {
    if (stop.stop_requested()) fail(Fault::Unavailable, "weftd is stopping");
    if (rows.size_bytes() >= kInsertBytes) database.insert(std::exchange(rows, {}));
    rows.add_entry(seal.origin_of_parts(), ++seal.parts, seal.cut, part);
  });
  database.insert(std::exchange(rows, {}));

  // Another daemon's may have a late entry that this one lacks, and may have had that dropped by now.
  catalog.refresh();
  if (current_seal(database, stop).cut != last.cut) return;
  seal.made = system_time();
  seal.add_to(rows);
  database.insert(rows);
}

void drop_replaced_rows(Database& database, const std::stop_token& stop) {
  database.find_current_replicas();
  const Seal seal = current_seal(database, stop);
  // A replica that is down may be alone in having a later seal.
  if (seal.cut == 0 || !is_older_than(seal, kLongestRace) || database.all_servers_if_in_step().empty()) return;
  std::vector<std::string> rows{fmt::format("origin = {} AND seq < {}", kSealOrigin, seal.cut),
                                fmt::format("origin > {} AND origin < {}", kPurgedOrigin, seal.origin_of_parts())};
  for (const auto& [origin, first] : first_entries(database, seal.cut, stop)) {
    if (const auto folded = seal.folded.find(origin); folded != seal.folded.end() && first <= folded->second.through)
      rows.push_back(fmt::format("origin = {} AND seq <= {}", origin, folded->second.through));
  }
  purge_rows(database, database.catalog(), rows, stop);
}

}  // namespace weft::clickhouse
