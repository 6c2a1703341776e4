#include "store/local/write/sequencer.hpp"

#include <future>

#include <spdlog/spdlog.h>

namespace weft {
namespace {

/// Telegraf gives up after 5 s, and an answer is more use to it than silence.
constexpr auto kLongestStall = std::chrono::seconds(3);
constexpr auto kSpaceCheckInterval = std::chrono::milliseconds(100);
constexpr Duration kLongestUnflushed = 12 * kHour;
/// Padding makes the log of a slow trickle far larger than its memtable.
constexpr uint64_t kMostLogBytes = 128 * kMiB;
constexpr size_t kMostCatalogFiles = 16;

}  // namespace

Sequencer::Sequencer(Contents& contents, Flusher& flusher, const Options& options, Replayed replayed)
    : contents_(contents),
      flusher_(flusher),
      commit_interval_(options.commit_interval),
      reserve_bytes_(options.reserve_bytes),
      memtable_bytes_(memtable_limit_bytes(contents.budget())),
      admission_(contents.catalog(), options.limits),
      log_(contents.folder(), contents.manifest()->store_id, contents.next_file()),
      unflushed_changes_(std::move(replayed.catalog_changes)) {
  for (const auto& [log, size_bytes] : replayed.logs) log_.inherit(log, size_bytes);
  if (!replayed.logs.empty()) unflushed_since_ = contents.clock().steady();
  thread_ = std::thread([this] { run(); });
}

Sequencer::~Sequencer() {
  {
    const std::lock_guard guard(mutex_);
    is_stopping_ = true;
  }
  submitted_.notify_one();
  thread_.join();
}

void Sequencer::submit(Request request) {
  std::unique_lock lock(mutex_);
  const bool was_idle = queue_.empty();
  queue_.push_back(std::move(request));
  lock.unlock();
  if (was_idle) submitted_.notify_one();
}

void Sequencer::write(const Batch& batch, Store::WriteCompletion done) { submit({&batch, std::move(done)}); }

void Sequencer::run_task(std::function<void()> task) {
  const auto finished = std::make_shared<std::promise<WriteResult>>();
  std::future<WriteResult> result = finished->get_future();
  submit({nullptr, [finished](WriteResult outcome) { finished->set_value(std::move(outcome)); }, std::move(task)});
  if (const std::optional<Error> failure = result.get().failure) throw Error(failure->fault(), failure->what());
}

void Sequencer::change_catalog(const std::function<void(Catalog&)>& change) {
  run_task([&] { change(contents_.catalog()); });
}

uint32_t Sequencer::flush() {
  std::optional<uint32_t> memtable;
  while (!memtable) {
    flusher_.wait();
    run_task([&] {
      if (try_freeze()) memtable = memtable_number_;
    });
  }
  flusher_.wait();
  return *memtable;
}

std::optional<std::string> Sequencer::space_problem() const {
  const DiskSpace space = contents_.folder().space();
  const uint64_t reserve = std::min(reserve_bytes_, space.total_bytes / 8);
  const bool is_short = space.free_bytes < reserve;
  if (is_short_of_space_.exchange(is_short) != is_short) {
    is_short ? spdlog::error("the disk is nearly full: refusing writes")
             : spdlog::info("the disk has room again: taking writes");
  }
  if (!is_short) return std::nullopt;
  return fmt::format("the disk is full: less than the reserve of {} KiB is free; free some space, or delete readings",
                     reserve / kKiB);
}

std::optional<std::string> Sequencer::write_problem() const {
  if (auto failure = contents_.folder().failure()) return failure;
  if (is_short_of_space_) {
    if (auto problem = space_problem()) return problem;
  }
  return flusher_.problem();
}

bool Sequencer::is_overdue() const { return contents_.clock().steady() > shifted(unflushed_since_, kLongestUnflushed); }

bool Sequencer::is_full() const {
  return contents_.active()->size_bytes() + unflushed_changes_.size() >= memtable_bytes_ ||
         log_.size_bytes() >= std::min(kMostLogBytes, 8 * memtable_bytes_);
}

bool Sequencer::try_freeze() {
  if (contents_.frozen()) return false;
  Catalog& catalog = contents_.catalog();
  if (!catalog.unlogged().empty()) commit(log_.begin());  // A flush holds exactly what its logs did.
  if (unflushed_since_.exchange(kMaxTime) == kMaxTime) return true;

  Frozen frozen{.catalog_changes = std::exchange(unflushed_changes_, {}),
                .logs = log_.rotate(),
                .next_log = contents_.next_file()};
  frozen.is_whole_catalog = catalog.take_dropped() || (frozen.catalog_changes.size() > 0 &&
                                                       contents_.manifest()->catalogs.size() >= kMostCatalogFiles);
  if (frozen.is_whole_catalog) frozen.catalog_changes = catalog.whole();
  contents_.freeze(std::move(frozen));
  ++memtable_number_;
  flusher_.wake();
  return true;
}

void Sequencer::make_room() {
  const Instant now = std::chrono::steady_clock::now();
  const uint64_t written_bytes = contents_.folder().written_bytes();
  if (is_short_of_space_ || now >= next_space_check_ || written_bytes - space_checked_at_bytes_ >= 256 * kKiB) {
    next_space_check_ = now + kSpaceCheckInterval;
    space_checked_at_bytes_ = written_bytes;
    if (const auto problem = space_problem()) throw Error(Fault::Unavailable, *problem);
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
  Catalog& catalog = contents_.catalog();
  end_commit(catalog.unlogged(), out);
  next_commit_ = std::chrono::steady_clock::now() + commit_interval_;
  const CommitParts parts = split_commit(log_.commit());
  if (catalog.mark_logged()) contents_.retire_dropped();
  unflushed_changes_.raw(parts.catalog_changes);
  contents_.active()->add(parts.batches, catalog);
  if (unflushed_since_ == kMaxTime) unflushed_since_ = contents_.clock().steady();
}

void Sequencer::serve(std::vector<Request>& group) {
  contents_.folder().throw_if_failed();
  if (group.front().task) {
    for (Request& request : group) {
      try {
        request.task();
      } catch (const Error& error) {
        request.result.failure = error;
      }
    }
    if (!contents_.catalog().unlogged().empty()) commit(log_.begin());
    return;
  }
  make_room();
  const Admission::Moment moment{contents_.clock().system(), contents_.retention_now(), memtable_number_};
  ByteWriter& out = log_.begin();
  bool has_rows = false;
  for (Request& request : group) {
    request.result.refused = admission_.admit(*request.batch, moment, out);
    has_rows = has_rows || request.result.refused.size() < request.batch->rows().size();
  }
  if (has_rows) commit(out);
}

bool Sequencer::take_group(std::vector<Request>& group) {
  std::unique_lock lock(mutex_);
  submitted_.wait(lock, [this] { return !queue_.empty() || is_stopping_; });
  if (queue_.empty()) return false;
  const auto queued_bytes = [this] {
    size_t bytes = 0;
    for (const Request& request : queue_) bytes += request.batch != nullptr ? request.batch->size_bytes() : 0;
    return bytes;
  };
  // Spacing syncs out saves wear on small commits only, so a large one does not wait.
  if (commit_interval_.count() > 0 && queue_.front().batch != nullptr && queued_bytes() < 256 * kKiB) {
    submitted_.wait_until(lock, next_commit_, [this] { return is_stopping_; });
  }
  // Tasks and batches never share a commit, so no commit holds rows of a table that it drops.
  const bool are_tasks = queue_.front().batch == nullptr;
  for (size_t bytes = 0;
       !queue_.empty() && (queue_.front().batch == nullptr) == are_tasks && bytes < memtable_bytes_ / 8;) {
    bytes += are_tasks ? 0 : queue_.front().batch->size_bytes();
    group.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  return true;
}

void Sequencer::run() {
  for (std::vector<Request> group; take_group(group); group.clear()) {
    try {
      serve(group);
    } catch (const Error& error) {
      for (Request& request : group) request.result = {error, {}};
    }
    for (Request& request : group) request.done(std::move(request.result));
    if (contents_.catalog().unlogged().empty() && is_full()) try_freeze();
  }
}

}  // namespace weft
