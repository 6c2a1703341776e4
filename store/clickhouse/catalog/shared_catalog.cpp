#include "store/clickhouse/catalog/shared_catalog.hpp"

namespace weft::clickhouse {

SharedCatalog::SharedCatalog(Database& database, MemoryPool& pool, const Limits& limits, Time owed_since)
    : database_(database),
      pool_(pool),
      limits_(limits),
      origin_(new_origin()),
      retention_clock_(machine_clock(), RetentionClock::State::at(system_time())),
      check_from_(first_version_at(owed_since - kLongestRace)),
      mirror_(std::make_unique<Mirror>(pool, limits, check_from_)) {}

void SharedCatalog::catch_up() {
  const std::optional<Version> stuck_at = reader_.catch_up(*mirror_, mutex_);
  if (!stuck_at) return;
  {
    const std::lock_guard guard(mutex_);
    check_from_ = std::min(check_from_, std::max(*stuck_at, mirror_->cut()));
  }
  load_anew();
}

void SharedCatalog::load_anew() {
  const Version check_from = inspect([this](const Mirror&) { return check_from_; });
  auto mirror = std::make_unique<Mirror>(pool_, limits_, check_from);
  CatalogReader reader(database_);
  reader.load(*mirror);
  reader_ = std::move(reader);
  if (last_refresh_ > 0 && mirror->cut() > check_from) has_missed_retirements_ = true;
  const std::lock_guard guard(mutex_);
  mirror_.swap(mirror);
  is_stale_ = false;
}

void SharedCatalog::refresh() {
  const uint64_t begun_before = refreshes_begun_;
  const std::lock_guard refreshing(refresh_mutex_);
  if (last_refresh_ > begun_before) return;
  if (refreshes_begun_ > begun_before && last_failure_) throw Error(*last_failure_);
  const uint64_t number = ++refreshes_begun_;
  try {
    database_.find_current_replicas();
    is_stale_ ? load_anew() : catch_up();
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
  insert_batch.add_entry(origin_, published_ + 1, version, changes);
  keep();
  ++published_;
}

Version SharedCatalog::next_version() {
  const std::lock_guard guard(mutex_);
  const Version newest = std::max(newest_version_, mirror_->newest_version());
  const uint64_t tick = std::max<uint64_t>(system_time() / kMicrosecond, (newest >> kDaemonBits) + 1);
  newest_version_ = tick << kDaemonBits | origin_ % (1U << kDaemonBits);
  return newest_version_;
}

}  // namespace weft::clickhouse
