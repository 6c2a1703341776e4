#include "store/model/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace weft {

class SpareThreads {
 public:
  static SpareThreads& instance() {
    static SpareThreads threads;
    return threads;
  }

  void offer(ParallelTasks& tasks) {
    {
      const std::lock_guard guard(mutex_);
      if (tasks.count_ > 0) offers_.push_back(&tasks);
    }
    offered_.notify_all();
  }

  /// Runs the tasks that have not started, or else drops them.
  void close(ParallelTasks& tasks, bool run_the_rest) {
    std::unique_lock lock(mutex_);
    while (run_the_rest && tasks.started_ < tasks.count_) run_one(tasks, lock);
    tasks.count_ = tasks.started_;
    std::erase(offers_, &tasks);
    ended_.wait(lock, [&] { return tasks.ended_ == tasks.count_; });
  }

 private:
  SpareThreads() {
    for (size_t i = 1; i < parallel_width(); ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (offered_.wait(lock, stop, [this] { return !offers_.empty(); })) run_one(*offers_.back(), lock);
      });
    }
  }

  void run_one(ParallelTasks& tasks, std::unique_lock<std::mutex>& lock) {
    const size_t index = tasks.started_++;
    if (tasks.started_ == tasks.count_) std::erase(offers_, &tasks);
    lock.unlock();
    std::exception_ptr failure;
    try {
      tasks.task_(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!tasks.failure_) tasks.failure_ = std::move(failure);
    if (++tasks.ended_ == tasks.count_) ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::condition_variable ended_;
  /// Those with a task not yet started. The newest is served first, since an older one is often only reading ahead.
  std::vector<ParallelTasks*> offers_;
  std::vector<std::jthread> threads_;
};

size_t parallel_width() {
  constexpr unsigned kMaxWidth = 8;
  static const size_t width = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWidth);
  return width;
}

void parallel_for(size_t count, const std::function<void(size_t)>& task) {
  if (count == 1) task(0);
  if (count > 1) ParallelTasks(count, std::cref(task)).finish();
}

ParallelTasks::ParallelTasks(size_t count, std::function<void(size_t)> task) : task_(std::move(task)), count_(count) {
  SpareThreads::instance().offer(*this);
}

ParallelTasks::~ParallelTasks() { SpareThreads::instance().close(*this, false); }

void ParallelTasks::finish() {
  SpareThreads::instance().close(*this, true);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace weft
