#include "daemon/http/workers.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

namespace weft {

Workers::Workers(const char* name, Size size, const MemoryPool* memory) : name_(name), size_(size), memory_(memory) {
  add_worker();
}

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  for (Worker& worker : workers_) worker.called.notify_one();
  for (Worker& worker : workers_) worker.thread.join();
}

void Workers::post(Job job) {
  std::unique_lock lock(mutex_);
  std::deque<Waiting>& queue = job.is_long ? waiting_long_ : waiting_;
  queue.push_back({std::move(job), Clock::now()});
  hand_out(lock);
}

bool Workers::withdraw(const void* owner) {
  const std::scoped_lock lock(mutex_);
  for (std::deque<Waiting>* queue : {&waiting_long_, &waiting_}) {
    const auto found = std::ranges::find(*queue, owner, [](const Waiting& each) { return each.job.owner; });
    if (found == queue->end()) continue;
    queue->erase(found);
    return true;
  }
  return false;
}

void Workers::review() {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (Worker& worker : workers_) {
    if (worker.state != Worker::State::Short || now - worker.busy_since < size_.long_after) continue;
    worker.state = Worker::State::Long;
    if (++long_jobs_ > size_.long_jobs) worker.make_way.request_stop();
  }
  if (memory_ != nullptr && memory_->used_bytes() > memory_->capacity_bytes()) free_memory_of_a_long_job();
  hand_out(lock);
}

/// The newest has least to lose. The last one stays, so that each of them ends in time.
void Workers::free_memory_of_a_long_job() {
  std::vector<Worker*> staying;
  for (Worker& worker : workers_) {
    if (worker.state == Worker::State::Long && !worker.make_way.stop_requested()) staying.push_back(&worker);
  }
  if (staying.size() > 1) std::ranges::max(staying, {}, &Worker::busy_since)->make_way.request_stop();
}

std::deque<Workers::Waiting>* Workers::ready_queue() {
  if (busy() >= size_.most) return nullptr;
  const bool has_memory =
      long_jobs_ == 0 || memory_ == nullptr || memory_->used_bytes() < memory_->capacity_bytes() / 2;
  if (!waiting_long_.empty() && long_jobs_ < size_.long_jobs && has_memory) return &waiting_long_;
  return !waiting_.empty() && busy() - long_jobs_ < size_.usual ? &waiting_ : nullptr;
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

Workers::Worker& Workers::assign_next(std::deque<Waiting>& queue) {
  Worker& worker = *idle_.back();
  idle_.pop_back();
  const Clock::time_point now = Clock::now();
  const bool backlogged = &queue == &waiting_ && now - queue.front().since >= size_.long_after;
  const bool takes_newest = backlogged && newest_is_next_;
  newest_is_next_ = !takes_newest;
  worker.job = std::move((takes_newest ? queue.back() : queue.front()).job);
  takes_newest ? queue.pop_back() : queue.pop_front();
  worker.state = worker.job.is_long ? Worker::State::Long : Worker::State::Short;
  worker.busy_since = now;
  if (worker.job.is_long) ++long_jobs_;
  return worker;
}

void Workers::hand_out(std::unique_lock<std::mutex>& lock) {
  while (std::deque<Waiting>* queue = ready_queue()) {
    try {
      if (idle_.empty()) add_worker();
    } catch (const std::system_error&) {
      return;  // The system allows no more threads, so the job waits for one of those that there are.
    }
    Worker& worker = assign_next(*queue);
    lock.unlock();  // Or it would wake only to wait for the lock.
    worker.called.notify_one();
    lock.lock();
  }
}

void Workers::work(Worker& self) {
  pthread_setname_np(pthread_self(), name_);
  std::unique_lock lock(mutex_);
  for (;;) {
    self.called.wait(lock, [&] { return self.job.run || closing_; });
    if (!self.job.run) return;
    lock.unlock();
    std::exchange(self.job.run, nullptr)(self.make_way.get_token());
    lock.lock();
    if (std::exchange(self.state, Worker::State::Idle) == Worker::State::Long) --long_jobs_;
    if (self.make_way.stop_requested()) self.make_way = {};
    idle_.push_back(&self);
    if (std::deque<Waiting>* queue = ready_queue()) assign_next(*queue);
  }
}

}  // namespace weft
