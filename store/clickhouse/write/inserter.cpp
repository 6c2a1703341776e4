#include "store/clickhouse/write/inserter.hpp"

#include <spdlog/spdlog.h>

#include "store/clickhouse/write/replay.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::chrono::milliseconds kRetryPause{500};

}  // namespace

Inserter::Inserter(Database& database, SharedCatalog& catalog, Outbox& outbox, size_t insert_bytes)
    : database_(database), catalog_(catalog), outbox_(outbox), insert_bytes_(insert_bytes), thread_([this] {
        run();
      }) {}

Inserter::~Inserter() {
  {
    const std::lock_guard guard(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Inserter::send(const InsertBatch& insert_batch, uint64_t file, Receipts receipts) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return waiting_.insert_batch.size_bytes() < insert_bytes_ || problem_; });
  if (problem_) {
    waiting_.insert_batch.entries.raw(insert_batch.entries.view());
    for (const auto& receipt : receipts) receipt->fail(*problem_);
    outbox_.settle(file, false);
    may_owe_ = true;
    return;
  }
  waiting_.insert_batch.append(insert_batch);
  waiting_.files.push_back(file);
  std::ranges::move(receipts, std::back_inserter(waiting_.receipts));
  ++sent_;
  changed_.notify_all();
}

void Inserter::wait_for_sent() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, sent = sent_] { return settled_ >= sent; });
}

void Inserter::flush() {
  wait_for_sent();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return problem_ || outbox_.owed_bytes() == 0; });
  if (problem_) throw Error(*problem_);
}

void Inserter::wake() {
  const std::lock_guard guard(mutex_);
  may_owe_ = true;
  changed_.notify_all();
}

std::optional<Error> Inserter::problem() const {
  const std::lock_guard guard(mutex_);
  return problem_;
}

void Inserter::report(const Error& error) {
  const std::lock_guard guard(mutex_);
  if (!problem_) spdlog::error("ClickHouse cannot take writes: {}", error.what());
  problem_.emplace(Fault::Unavailable, fmt::format("ClickHouse cannot take writes: {}", error.what()));
  may_owe_ = true;
  changed_.notify_all();
}

void Inserter::insert(InsertBatch& insert_batch) {
  insert_batch.entries.raw(undelivered_entries_);
  database_.insert(insert_batch);
  undelivered_entries_.clear();
  ++inserts_;
}

void Inserter::deliver_waiting() {
  std::unique_lock lock(mutex_);
  Load load = std::exchange(waiting_, {std::move(spare_)});
  const uint64_t sent = sent_;
  std::optional<Error> failure = problem_;
  lock.unlock();
  changed_.notify_all();

  undelivered_entries_ += load.insert_batch.entries.view();
  load.insert_batch.entries.truncate(0);
  try {
    if (!failure && !load.files.empty()) insert(load.insert_batch);
  } catch (const Error& error) {
    report(error);
    failure = problem();
  }
  for (const uint64_t file : load.files) outbox_.settle(file, !failure);
  for (const auto& receipt : load.receipts) {
    if (failure) receipt->fail(*failure);
  }
  load.receipts.clear();
  spare_ = std::move(load.insert_batch);
  spare_.entries.truncate(0);
  spare_.cells.truncate(0);

  lock.lock();
  settled_ = sent;
  may_owe_ = may_owe_ || failure;
  changed_.notify_all();
}

void Inserter::recover() {
  const std::lock_guard guard(mutex_);
  if (std::exchange(problem_, std::nullopt)) spdlog::info("ClickHouse takes writes again");
}

void Inserter::redeliver(uint64_t file) {
  InsertBatch gathered;
  const auto deliver = [&] {
    prepare_replay(database_, catalog_, gathered);
    insert(gathered);
    gathered = {};
    recover();
    deliver_waiting();  // New writes do not wait for a long backlog.
  };
  try {
    outbox_.read(file, [&](const InsertBatch& insert_batch) {
      gathered.append(insert_batch);
      if (gathered.size_bytes() >= insert_bytes_) deliver();
    });
    deliver();
  } catch (const Error&) {
    outbox_.settle(file, false);
    throw;
  }
  outbox_.settle(file, true);
}

void Inserter::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto has_work = [this] { return settled_ < sent_ || is_stopping_; };
    if (problem_) {
      changed_.wait_for(lock, kRetryPause, has_work);
    } else {
      changed_.wait(lock, [&] { return has_work() || may_owe_; });
    }
    const bool is_last_round = is_stopping_;
    const bool may_owe = std::exchange(may_owe_, false);
    lock.unlock();
    deliver_waiting();
    if (is_last_round) return;
    try {
      if (problem()) catalog_.refresh();
      if (const auto file = may_owe ? outbox_.take_owed() : std::nullopt) {
        redeliver(*file);
        wake();
      } else if (may_owe) {
        recover();
      }
    } catch (const Error& error) {
      report(error);
    }
    lock.lock();
  }
}

}  // namespace weft::clickhouse
