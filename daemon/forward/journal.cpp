#include "daemon/forward/journal.hpp"

#include <algorithm>
#include <iterator>
#include <random>
#include <utility>
#include <vector>

#include <pthread.h>
#include <spdlog/spdlog.h>

#include "store/model/limits.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::forward {
namespace {

constexpr auto kSoonestCheckpoint = std::chrono::seconds(5);
constexpr auto kLatestCheckpoint = std::chrono::seconds(600);
/// Spaces large checkpoints out, to spare the disk.
constexpr size_t kCheckpointBytesPerSecond = 4096;
/// After this, the lease forgets its sensors, some of which have gone.
constexpr auto kLeaseLife = std::chrono::hours(24);

size_t most_leased_sensors(const MemoryBudget& budget) { return budget.total_bytes / kKiB; }

/// For each of a queue's three backlogs, summed over the destinations.
size_t backlog_bytes(const MemoryBudget& budget) { return budget.total_bytes / 64; }

DaemonId new_daemon_id() {
  std::random_device random;
  return uint64_t{random()} << 32U | random() | 1U;
}

auto wanted_by(const ForwardQueue& queue) {
  return [&queue](const TableName& table) { return queue.settings.destination_of(table.space).has_value(); };
}

Backlog share_of(const ForwardQueue& queue, Backlog for_all) {
  std::erase_if(for_all.tables, [&](const auto& entry) { return !wanted_by(queue)(entry.first.table); });
  for (auto& [source, table] : for_all.tables) {
    std::erase_if(table.sweeps, [](const Sweep& sweep) { return sweep.times.empty(); });
  }
  for_all.tidy();
  return for_all;
}

Backlog everything_in(Store& store) {
  Backlog everything;
  const Time now = system_time();
  for (const std::string& space : store.namespaces()) {
    for (const TableSummary& summary : store.tables(space)) {
      everything.tables[{.table = summary.name}].add(Sweep::of_everything(now));
    }
  }
  return everything;
}

}  // namespace

Journal::Journal(Store& store, JournalFile file, std::span<const ForwardSettings> destinations, MemoryBudget& budget)
    : store_(store), file_(std::move(file)), lease_(most_leased_sensors(budget)) {
  for (const ForwardSettings& each : destinations) {
    queues_.emplace_back(each, budget.queries, backlog_bytes(budget) / destinations.size());
  }
  load();
  try_checkpoint();
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Journal::~Journal() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  changed_.wait(lock, [this] { return waiting_.empty() && started_.empty(); });
  lease_.clear();
  lock.unlock();
  thread_ = {};
  try_checkpoint();
}

void Journal::load() {
  JournalFile::Content saved = file_.read().value_or(JournalFile::Content{});
  daemon_ = saved.daemon != 0 ? saved.daemon : new_daemon_id();
  for (ForwardQueue& queue : queues_) {
    const auto known = saved.by_destination.find(queue.settings.key());
    if (known == saved.by_destination.end()) {
      queue.older = share_of(queue, everything_in(store_));
    } else {
      queue.older = std::move(known->second);
      queue.older.add(share_of(queue, saved.for_all));
    }
  }
}

bool Journal::is_forwarded(const TableName& table) const {
  return std::ranges::any_of(queues_, [&](const ForwardQueue& queue) { return wanted_by(queue)(table); });
}

void Journal::write(const Batch& batch, const Via& via, Store::WriteCompletion done) {
  const bool is_owed =
      std::ranges::any_of(batch.tables(), [this](const TableName& each) { return is_forwarded(each); });
  Writes own;
  const auto write = own.insert(own.end(), {Footprint(batch, via, store_), batch, std::move(done)});
  std::unique_lock lock(mutex_);
  if (is_admitting_ || !waiting_.empty() || (is_owed && !lease_.covers(write->footprint))) {
    waiting_.splice(waiting_.end(), own);
    return changed_.notify_all();
  }
  started_.splice(started_.end(), own);
  lock.unlock();
  start(write);
}

void Journal::start(Writes::iterator write) {
  store_.write(write->batch, [this, write](WriteResult result) { complete(write, std::move(result)); });
}

/// A write that failed may be stored all the same, so it is owed too.
void Journal::complete(Writes::iterator write, WriteResult result) {
  const Time now = system_time();
  for (ForwardQueue& queue : queues_) {
    const std::lock_guard guard(queue.mutex);
    const bool was_empty = queue.arrived.tables.empty();
    write->footprint.add_to(queue.arrived, now, wanted_by(queue));
    queue.fit(queue.arrived, queue.arrived.size_bytes());
    if (was_empty) queue.has_arrivals.notify_one();
  }
  const Store::WriteCompletion done = std::move(write->done);
  {
    const std::lock_guard guard(mutex_);
    started_.erase(write);
    if (is_stopping_) changed_.notify_all();
  }
  done(std::move(result));
}

void Journal::Change::announce(const Backlog& owed) {
  if (std::ranges::none_of(owed.tables, [this](const auto& each) { return journal_.is_forwarded(each.first.table); })) {
    return;
  }
  const std::lock_guard file_guard(journal_.file_mutex_);
  journal_.open_file();
  journal_.file_.append(owed);
  const std::lock_guard guard(journal_.mutex_);
  if (owed_.tables.empty()) journal_.changes_.push_back(this);
  owed_.add(owed);
}

Journal::Change::~Change() {
  if (owed_.tables.empty()) return;
  const std::lock_guard guard(journal_.mutex_);
  for (ForwardQueue& queue : journal_.queues_) {
    const std::lock_guard queue_guard(queue.mutex);
    queue.arrived.add(share_of(queue, owed_));
    queue.has_arrivals.notify_one();
  }
  journal_.changes_.remove(this);
}

void Journal::note_progress(bool is_much) {
  const std::lock_guard guard(mutex_);
  is_file_behind_ = true;
  has_much_progress_ = has_much_progress_ || is_much;
}

std::optional<std::string> Journal::problem() const {
  const std::lock_guard guard(mutex_);
  return problem_;
}

void Journal::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "weft-journal");
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    const bool has_waiting = changed_.wait_for(lock, stop, kSoonestCheckpoint, [this] { return !waiting_.empty(); });
    const bool is_due = is_checkpoint_due();
    lock.unlock();
    if (is_due) try_checkpoint();
    if (has_waiting) admit_waiting();
  }
}

void Journal::admit_waiting() {
  const std::lock_guard file_guard(file_mutex_);
  std::optional<Error> failure = failure_of([this] { open_file(); });

  Backlog extension;
  std::vector<Writes::iterator> admitted;
  std::unique_lock lock(mutex_);
  const Time now = system_time();
  for (auto write = waiting_.begin(); write != waiting_.end(); ++write) {
    lease_.plan_extension(write->footprint, now, extension);
    admitted.push_back(write);
  }
  lock.unlock();
  if (!failure && !extension.tables.empty()) failure = failure_of([&] { file_.append(extension); });

  lock.lock();
  if (!failure) lease_.extend(extension);
  is_file_behind_ = true;
  started_.splice(started_.end(), waiting_, waiting_.begin(), std::next(admitted.back()));
  is_admitting_ = true;  // Or a write that the lease now covers could overtake them.
  lock.unlock();
  for (const Writes::iterator write : admitted) {
    if (!failure) {
      start(write);
    } else {
      complete(write,
               {Error(Fault::Unavailable, fmt::format("forwarding cannot note the write: {}", failure->what()))});
    }
  }
  lock.lock();
  is_admitting_ = false;
}

bool Journal::is_checkpoint_due() const {
  const auto spacing = std::chrono::seconds(static_cast<int64_t>(checkpoint_bytes_ / kCheckpointBytesPerSecond));
  const bool is_urgent = has_much_progress_ || lease_.is_wide() || problem_;
  const auto interval = is_urgent ? std::clamp(spacing, kSoonestCheckpoint, kLatestCheckpoint) : kLatestCheckpoint;
  return (is_file_behind_ || problem_) && std::chrono::steady_clock::now() - last_checkpoint_ >= interval;
}

void Journal::try_checkpoint() {
  const std::lock_guard file_guard(file_mutex_);
  const std::optional<Error> failure = failure_of([this] { checkpoint(); });
  if (!failure) return;
  const std::lock_guard guard(mutex_);
  const bool is_news = !problem_;
  problem_ = fmt::format("forwarding cannot save what it still has to send: {}", failure->what());
  if (is_news) spdlog::error("{}", *problem_);
}

void Journal::open_file() {
  if (!file_.is_open()) checkpoint();
}

/// Writes wait meanwhile, since the lease has no times.
void Journal::checkpoint() {
  JournalFile::Content content{.daemon = daemon_};
  std::unique_lock lock(mutex_);
  last_checkpoint_ = std::chrono::steady_clock::now();
  is_file_behind_ = has_much_progress_ = false;
  lease_.end_times();
  if (last_checkpoint_ - lease_cleared_ > kLeaseLife) {
    lease_.clear();
    lease_cleared_ = last_checkpoint_;
  }
  content.for_all = lease_.as_backlog();
  for (const Change* change : changes_) content.for_all.add(change->owed_);
  for (const Write& write : started_) {
    write.footprint.add_to(content.for_all, system_time(), [](const TableName&) { return true; });
  }
  lock.unlock();
  // A write is in the queues before it leaves `started_`, so none is missed between the two.
  for (ForwardQueue& queue : queues_) {
    const std::lock_guard guard(queue.mutex);
    Backlog& all = content.by_destination[queue.settings.key()] = queue.older;
    all.add(queue.recent);
    all.add(queue.arrived);
  }
  file_.replace(content);
  lock.lock();
  checkpoint_bytes_ = file_.checkpoint_bytes();
  problem_.reset();
}

}  // namespace weft::forward
