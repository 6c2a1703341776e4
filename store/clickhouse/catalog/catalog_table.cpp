#include "store/clickhouse/catalog/catalog_table.hpp"

#include <array>
#include <random>

namespace weft::clickhouse {
namespace {

void read_version(Rows& entry, Sorting::Key& key) {
  entry.fixed<std::array<uint64_t, 2>>();
  key.before_text = entry.fixed<int64_t>();
}

/// Newest first.
std::vector<Seal> read_seals(Database& database, const std::stop_token& stop) {
  std::vector<Seal> seals;
  const std::string query =
      fmt::format("changes FROM {} WHERE origin = {} ORDER BY seq DESC", database.catalog(), kSealOrigin);
  for (Rows rows = database.select(query, stop); rows.next();) seals.push_back(Seal::read(rows.text()));
  return seals;
}

/// A server that lost power may have lost some parts.
Seal first_whole(Database& database, std::span<const Seal> seals, const std::stop_token& stop) {
  for (const Seal& seal : seals) {
    const std::string parts =
        fmt::format("uniqExact(seq) FROM {} WHERE origin = {}", database.catalog(), seal.origin_of_parts());
    if (database.select_number(parts, stop) == seal.parts) return seal;
  }
  return {};
}

void restore(Database& database, const Seal& seal, Mirror& mirror, const std::stop_token& stop) {
  constexpr uint64_t kPartsAtOnce = 64;  // The server sorts them in memory.
  mirror.set_cut(seal.cut);
  for (uint64_t restored = 0; restored < seal.parts;) {
    const uint64_t last = std::min(restored + kPartsAtOnce, seal.parts);
    Rows rows = database.select(fmt::format("seq, changes FROM {} PREWHERE origin = {} AND seq > {} AND seq <= {} "
                                            "ORDER BY seq",
                                            database.catalog(), seal.origin_of_parts(), restored, last),
                                stop);
    while (rows.next()) {
      const bool is_next = rows.fixed<uint64_t>() == restored + 1;
      const std::string_view part = rows.text();
      if (!is_next) continue;
      mirror.restore(part);
      ++restored;
    }
    if (restored < last) fail(Fault::Unavailable, "the catalog was compacted while it was read; try again");
  }
}

}  // namespace

uint64_t new_origin() {
  std::random_device random;
  return kFirstEntryOrigin | uint64_t{random()} << 32U | random();
}

bool Progress::has_all(const Progress& other) const {
  return through >= other.through && std::ranges::all_of(other.beyond, [this](uint64_t each) { return has(each); });
}

void Progress::add(uint64_t number) {
  beyond.insert(number);
  while (beyond.erase(through + 1) != 0) ++through;
}

Seal Seal::read(std::string_view bytes) {
  ByteReader in(bytes);
  Seal seal{in.fixed<Version>(), in.fixed<Time>(), in.varint()};
  while (!in.at_end()) {
    Progress& progress = seal.folded[in.fixed<uint64_t>()];
    progress.through = in.varint();
    for (size_t left = in.count(); left > 0; --left) progress.beyond.insert(in.varint());
  }
  return seal;
}

void Seal::add_to(InsertBatch& rows) const {
  ByteWriter out;
  out.fixed(cut);
  out.fixed(made);
  out.varint(parts);
  for (const auto& [origin, progress] : folded) {
    out.fixed(origin);
    out.varint(progress.through);
    out.varint(progress.beyond.size());
    for (const uint64_t number : progress.beyond) out.varint(number);
  }
  rows.add_entry(kSealOrigin, cut, cut, out.view());
}

Seal current_seal(Database& database, const std::stop_token& stop) {
  return first_whole(database, read_seals(database, stop), stop);
}

void add_purged(const RangeDelete& deleted, InsertBatch& rows) {
  ByteWriter out;
  out.text(deleted.key);
  deleted.erasure.write(out);
  rows.add_entry(kPurgedOrigin, deleted.erasure.version, deleted.erasure.version, out.view());
}

void for_each_purged(Database& database, Version version,
                     const std::function<void(std::string_view, const Erasure&)>& visit) {
  const std::string query =
      fmt::format("changes FROM {} PREWHERE origin = {} AND seq > {}", database.catalog(), kPurgedOrigin, version);
  for (Rows rows = database.select(query); rows.next();) {
    ByteReader in(rows.text());
    const std::string_view key = in.text();
    visit(key, Erasure::read(in));
  }
}

void CatalogReader::load(Mirror& mirror, const std::stop_token& stop) {
  const std::vector<Seal> seals = read_seals(*database_, stop);
  if (!seals.empty()) newest_cut_ = seals.front().cut;
  Seal seal = first_whole(*database_, seals, stop);
  restore(*database_, seal, mirror, stop);
  applied_ = std::move(seal.folded);
  std::mutex unshared;
  if (catch_up(mirror, unshared, stop)) fail(Fault::Unavailable, "the catalog changed while it was read; try again");
  mirror.end_loading();
}

Rows CatalogReader::select_new_rows(const std::stop_token& stop) const {
  // With a number that has its top bit set, ClickHouse takes the list for UInt64.
  std::string known = fmt::format("{},{}", kFirstEntryOrigin, kSealOrigin);
  std::string through = fmt::format("0,{}", newest_cut_);
  for (const uint64_t origin : met_) {
    known += fmt::format(",{}", origin);
    through += fmt::format(",{}", applied_.at(origin).through);
  }
  return database_->select(fmt::format("origin, seq, ver, changes FROM {} PREWHERE (origin = {} OR origin >= {}) AND "
                                       "seq > transform(origin, [{}], CAST([{}] AS Array(UInt64)), toUInt64(0)){} "
                                       "ORDER BY ver",
                                       database_->catalog(), kSealOrigin, kFirstEntryOrigin, known, through,
                                       end_ == UINT64_MAX ? "" : fmt::format(" AND ver < {}", end_)),
                           stop, {read_version});
}

bool CatalogReader::has_all(const Origins& entries) const {
  return std::ranges::all_of(entries, [this](const auto& each) {
    const auto own = applied_.find(each.first);
    return own != applied_.end() && own->second.has_all(each.second);
  });
}

std::optional<Version> CatalogReader::catch_up(Mirror& mirror, std::mutex& mutex, const std::stop_token& stop) {
  for (Rows rows = select_new_rows(stop); rows.next();) {
    const auto origin = rows.fixed<uint64_t>();
    const auto number = rows.fixed<uint64_t>();
    const auto version = rows.fixed<Version>();
    const std::string_view bytes = rows.text();
    const std::lock_guard guard(mutex);
    if (origin == kSealOrigin) {
      // Its entries sort before it, so those that are missing have been dropped from the table.
      if (!has_all(Seal::read(bytes).folded)) return version;
      mirror.set_cut(newest_cut_ = version);
      continue;
    }
    Progress& progress = applied_[origin];
    met_.insert(origin);
    if (progress.has(number)) continue;
    if (!mirror.apply(version, bytes)) return version;
    progress.add(number);
  }
  return std::nullopt;
}

}  // namespace weft::clickhouse
