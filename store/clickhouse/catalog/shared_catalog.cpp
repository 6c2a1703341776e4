#include "store/clickhouse/catalog/shared_catalog.hpp"

#include <array>
#include <random>

namespace weft::clickhouse {
namespace {

/// Longer than any insert takes, and than the daemons' clocks may differ.
constexpr Duration kLongestRace = 10 * kMinute;

/// Its top bit is set, so that ClickHouse takes any list of origins for UInt64.
uint64_t new_origin() {
  std::random_device random;
  return uint64_t{1} << 63U | uint64_t{random()} << 32U | random();
}

void read_version(Rows& entry, Sorting::Key& key) {
  entry.fixed<std::array<uint64_t, 2>>();
  key.before_text = entry.fixed<int64_t>();
}

}  // namespace

SharedCatalog::SharedCatalog(Database& database, MemoryPool& pool, const Limits& limits, Time owed_since)
    : database_(database),
      pool_(pool),
      limits_(limits),
      origin_(new_origin()),
      retention_clock_(machine_clock(), RetentionClock::State::at(system_time())),
      check_from_(first_version_at(owed_since - kLongestRace)),
      mirror_(std::make_unique<Mirror>(pool, limits, check_from_)) {}

bool SharedCatalog::catch_up(Mirror& mirror, Origins& origins) {
  std::string known = std::to_string(uint64_t{1} << 63U);
  std::string through = "0";
  for (const auto& [origin, progress] : origins) {
    known += fmt::format(",{}", origin);
    through += fmt::format(",{}", progress.through);
  }
  Rows rows = database_.select(fmt::format("origin, seq, ver, changes FROM {} PREWHERE seq > transform(origin, [{}], "
                                           "CAST([{}] AS Array(UInt64)), toUInt64(0)) "
                                           "ORDER BY ver",
                                           database_.catalog(), known, through),
                               {}, {read_version});
  while (rows.next()) {
    Progress& progress = origins[rows.fixed<uint64_t>()];
    const auto number = rows.fixed<uint64_t>();
    const auto version = rows.fixed<Version>();
    const std::string_view changes = rows.text();
    if (number <= progress.through || progress.beyond.contains(number)) continue;

    const std::lock_guard guard(mutex_);
    if (!mirror.apply(version, changes)) {
      check_from_ = std::min(check_from_, version);
      return false;
    }
    newest_version_ = std::max(newest_version_, version);
    progress.beyond.insert(number);
    while (progress.beyond.erase(progress.through + 1) != 0) ++progress.through;
  }
  const std::lock_guard guard(mutex_);
  mirror.end_loading();
  return true;
}

void SharedCatalog::refresh() {
  const uint64_t begun_before = refreshes_begun_;
  const std::lock_guard refreshing(refresh_mutex_);
  if (last_refresh_ > begun_before) return;
  if (refreshes_begun_ > begun_before && last_failure_) throw Error(*last_failure_);
  const uint64_t number = ++refreshes_begun_;
  try {
    database_.find_current_replicas();
    if (is_stale_ || !catch_up(*mirror_, origins_)) {
      auto mirror = inspect([this](const Mirror&) { return std::make_unique<Mirror>(pool_, limits_, check_from_); });
      Origins origins;
      if (!catch_up(*mirror, origins)) fail(Fault::Unavailable, "ClickHouse gave the catalog out of order");
      origins_ = std::move(origins);
      const std::lock_guard guard(mutex_);
      mirror_.swap(mirror);
      is_stale_ = false;
    }
  } catch (const Error& error) {
    last_failure_ = error;
    throw;
  }
  last_refresh_ = number;
}

void SharedCatalog::note_retirements_checked() {
  const std::lock_guard guard(mutex_);
  if (!mirror_->unchecked(1) && !is_stale_) check_from_ = first_version_at(system_time() - kLongestRace);
}

KnownTable SharedCatalog::table(const TableName& name) {
  refresh();
  return inspect([&](const Mirror& mirror) { return mirror.table(name); });
}

SharedCatalog::Admitted SharedCatalog::admit(const Batch& batch, ByteWriter& changes) {
  const Admission::Moment moment{.now = system_time(), .retention_now = retention_clock_.now()};
  const std::lock_guard guard(mutex_);
  Admitted admitted{mirror_->admit(batch, moment, changes)};
  for (const TableName& table : batch.tables()) admitted.keys.push_back(mirror_->key_of(table));
  return admitted;
}

void SharedCatalog::publish(std::string_view changes, Version version, InsertBatch& insert_batch,
                            const std::function<void()>& keep) {
  if (changes.empty()) return keep();
  insert_batch.entries.fixed(origin_);
  insert_batch.entries.fixed(published_ + 1);
  insert_batch.entries.fixed(version);
  insert_batch.entries.text(changes);
  keep();
  ++published_;
}

Version SharedCatalog::next_version() {
  const std::lock_guard guard(mutex_);
  const uint64_t tick = std::max<uint64_t>(system_time() / kMicrosecond, (newest_version_ >> kDaemonBits) + 1);
  newest_version_ = tick << kDaemonBits | origin_ % (1U << kDaemonBits);
  return newest_version_;
}

}  // namespace weft::clickhouse
