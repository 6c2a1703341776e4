#include "daemon/http/workers.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

namespace weft {

Workers::Workers(const char* name, Size size) : name_(name), size_(size) { add_worker(); }

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  for (Worker& worker : workers_) worker.called.notify_one();
  for (Worker& worker : workers_) worker.thread.join();
}

void Workers::post(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(std::move(job));
  hand_out(lock);
}

void Workers::review() {
  std::unique_lock lock(mutex_);
  hand_out(lock);
}

bool Workers::has_room() const {
  const size_t busy = workers_.size() - idle_.size();
  if (busy < size_.usual) return true;
  const Clock::time_point recently = Clock::now() - size_.long_job;
  const auto is_short = [&](const Worker& worker) { return worker.busy_since > recently; };
  return busy < size_.most && std::cmp_less(std::ranges::count_if(workers_, is_short), size_.usual);
}

void Workers::add_worker() {
  Worker& worker = workers_.emplace_back();
  try {
    worker.thread = std::thread([this, &worker] { work(worker); });
  } catch (const std::system_error&) {
    workers_.pop_back();
    throw;
  }
  idle_.push_back(&worker);
}

Workers::Worker& Workers::assign_next() {
  Worker& worker = *idle_.back();
  idle_.pop_back();
  worker.job = std::move(waiting_.front());
  worker.busy_since = Clock::now();
  waiting_.pop_front();
  return worker;
}

void Workers::hand_out(std::unique_lock<std::mutex>& lock) {
  while (!waiting_.empty() && has_room()) {
    try {
      if (idle_.empty()) add_worker();
    } catch (const std::system_error&) {
      return;  // The system allows no more threads, so the job waits for one of those that there are.
    }
    Worker& worker = assign_next();
    lock.unlock();  // Or it would wake only to wait for the lock.
    worker.called.notify_one();
    lock.lock();
  }
}

void Workers::work(Worker& self) {
  pthread_setname_np(pthread_self(), name_);
  std::unique_lock lock(mutex_);
  for (;;) {
    self.called.wait(lock, [&] { return self.job || closing_; });
    if (!self.job) return;
    lock.unlock();
    std::exchange(self.job, nullptr)();
    lock.lock();
    self.busy_since = kIdle;
    idle_.push_back(&self);
    if (!waiting_.empty() && has_room()) assign_next();
  }
}

}  // namespace weft
