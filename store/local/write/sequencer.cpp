#include "store/local/write/sequencer.hpp"

#include "store/disk/checked_file.hpp"

namespace weft {
namespace {

/// Telegraf gives up after 5 s, and an answer is more use to it than silence.
constexpr auto kLongestStall = std::chrono::seconds(3);
/// Free disk space is looked up again after this time, or this much writing.
constexpr auto kSpaceCheckInterval = std::chrono::milliseconds(100);
constexpr uint64_t kSpaceCheckBytes = 256 * kKiB;
constexpr Duration kLongestUnflushed = 12 * kHour;
/// Replayed rows are flushed sooner, or a machine that loses its power twice a day would never flush.
constexpr Duration kLongestReplayed = 10 * kMinute;
/// Padding makes the log of a slow trickle far larger than its memtable.
constexpr uint64_t kMostLogBytes = 128 * kMiB;
constexpr uint64_t kMostLogBytesPerMemtableByte = 8;
/// Past this, a flush writes the whole catalog in place of one more file of changes.
constexpr size_t kMostCatalogFiles = 16;

}  // namespace

Sequencer::Sequencer(Folder& folder, StoreState& state, Catalog& catalog, Flusher& flusher, DiskReserve& reserve,
                     LogEndFile& log_end, const Clock& clock, RetentionClock& retention_clock, const Options& options,
                     Replayed& replayed)
    : folder_(folder),
      state_(state),
      catalog_(catalog),
      flusher_(flusher),
      reserve_(reserve),
      log_end_(log_end),
      clock_(clock),
      retention_clock_(retention_clock),
      commit_interval_(options.commit_interval),
      memtable_bytes_(options.memtable_bytes),
      admission_(catalog, options.limits),
      log_(folder, state.manifest()->store_id, state.next_file()),
      unflushed_changes_(std::exchange(replayed.catalog_changes, {})),
      damaged_logs_(std::move(replayed.damaged_logs)),
      has_old_catalog_(replayed.has_old_catalog),
      has_replayed_(!replayed.bytes_by_log.empty()) {
  for (const auto& [log, size_bytes] : replayed.bytes_by_log) log_.inherit(log, size_bytes);
  if (has_replayed_ || has_old_catalog_) flush_due_ = clock.steady() + kLongestReplayed;
  thread_ = std::thread([this] { run(); });
}

Sequencer::~Sequencer() {
  queue_.close();
  thread_.join();
}

void Sequencer::write(const Batch& batch, Store::WriteCompletion done) { queue_.push({&batch, std::move(done)}); }

void Sequencer::run_task(std::function<void()> task) {
  queue_.push_and_wait([&](Store::WriteCompletion done) { return Request{nullptr, std::move(done), std::move(task)}; });
}

void Sequencer::change_catalog(const std::function<void(Catalog&)>& change) {
  run_task([&] {
    folder_.throw_if_failed();
    change(catalog_);
    commit_changes();
  });
}

void Sequencer::free_by_catalog_change(const std::function<void(Catalog&)>& change) {
  run_task([&] {
    folder_.throw_if_failed();
    change(catalog_);
    reserve_.with(DiskReserve::ForManifest, [this] { commit_changes(); });
  });
}

void Sequencer::flush() {
  for (bool is_frozen = false; !is_frozen;) {
    flusher_.wait();
    run_task([&] {
      folder_.throw_if_failed();
      // A flush holds exactly what its logs did.
      reserve_.with(DiskReserve::ForSegments, [this] { commit_changes(); });
      is_frozen = try_freeze();
    });
  }
  flusher_.wait();
}

bool Sequencer::is_overdue() const { return clock_.steady() > flush_due_ || flusher_.problem(); }

bool Sequencer::is_full() const {
  return state_.active()->size_bytes() + unflushed_changes_.size() >= memtable_bytes_ ||
         log_.size_bytes() >= std::min(kMostLogBytes, kMostLogBytesPerMemtableByte * memtable_bytes_);
}

bool Sequencer::try_freeze() {
  if (state_.frozen()) return false;
  commit_changes();
  if (flush_due_.exchange(kMaxTime) == kMaxTime) return true;  // Nothing has been written since the last one.

  Frozen frozen{.catalog_changes = std::exchange(unflushed_changes_, {}),
                .logs = log_.rotate(),
                .damaged_logs = std::exchange(damaged_logs_, {}),
                .end = {state_.next_file()},
                .is_replayed = std::exchange(has_replayed_, false)};
  const bool has_dropped = catalog_.take_dropped();
  if (std::exchange(has_old_catalog_, false) || has_dropped ||
      (frozen.catalog_changes.size() > 0 && state_.manifest()->catalogs.size() >= kMostCatalogFiles)) {
    frozen.catalog_changes = {};
    CheckedFileWriter whole(FileKind::Catalog);
    catalog_.write_whole([&](std::string_view changes) { whole.add(changes); });
    frozen.whole_catalog = whole.finish();
  }
  state_.freeze(std::move(frozen));
  flusher_.wake();
  return true;
}

void Sequencer::wait_for_room() {
  const Instant now = std::chrono::steady_clock::now();
  const uint64_t written_bytes = folder_.written_bytes();
  if (reserve_.is_short() || now >= next_space_check_ || written_bytes - space_checked_at_bytes_ >= kSpaceCheckBytes) {
    next_space_check_ = now + kSpaceCheckInterval;
    space_checked_at_bytes_ = written_bytes;
    if (const auto shortage = reserve_.shortage()) throw Error(Fault::Unavailable, *shortage);
  }
  if (is_full()) {
    if (!stalled_since_) stalled_since_ = now;
    if (!flusher_.wait_until(*stalled_since_ + kLongestStall)) {
      throw Error(Fault::Unavailable,
                  flusher_.problem().value_or("readings come faster than the disk takes them; retry shortly"));
    }
    try_freeze();
  }
  stalled_since_.reset();
}

void Sequencer::commit(ByteWriter& out) {
  end_commit(catalog_.unlogged(), out);
  next_commit_ = std::chrono::steady_clock::now() + commit_interval_;
  // Even a commit that fails leaves a file, which only a flush removes.
  if (flush_due_ == kMaxTime) flush_due_ = clock_.steady() + kLongestUnflushed;
  CommitParts parts;
  try {
    state_.upgrade();
    parts = split_commit(log_.commit());
  } catch (const Error&) {
    catalog_.doubt_new_columns();
    throw;
  }
  log_end_.note_commit(log_.end());
  if (catalog_.mark_logged()) state_.retire_dropped();
  unflushed_changes_.raw(parts.catalog_changes);
  state_.active()->add(parts.batches, catalog_);
}

void Sequencer::commit_changes() {
  if (!catalog_.unlogged().empty()) commit(log_.begin());
}

void Sequencer::serve(std::vector<Request>& group) {
  if (group.front().task) return group.front().task();
  folder_.throw_if_failed();
  wait_for_room();
  const Admission::Moment moment{clock_.system(), retention_clock_.now()};
  ByteWriter& out = log_.begin();
  bool has_rows = false;
  for (Request& request : group) {
    request.result.refused = admission_.admit(*request.batch, moment, out);
    has_rows = has_rows || request.result.refused.size() < request.batch->rows().size();
    if (!request.result.refused.empty() && retention_clock_.is_ahead()) {
      request.result = {Error(Fault::Unavailable, "the clock has just been set back; retry shortly"), {}};
    }
  }
  if (has_rows) commit(out);
}

void Sequencer::run() {
  for (std::vector<Request> group; queue_.take(group, next_commit_); group.clear()) {
    try {
      serve(group);
    } catch (const Error& error) {
      for (Request& request : group) request.result = {error, {}};
    }
    for (Request& request : group) request.done(std::move(request.result));
    if (catalog_.unlogged().empty() && is_full()) try_freeze();
  }
}

}  // namespace weft
