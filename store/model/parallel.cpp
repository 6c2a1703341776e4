#include "store/model/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace weft {
namespace {

constexpr unsigned kMaxWidth = 8;

struct Job {
  const std::function<void(size_t)>& task;
  size_t count;
  size_t started = 0;
  size_t ended = 0;
  std::exception_ptr failure;
};

class SpareThreads {
 public:
  SpareThreads() {
    for (size_t i = 1; i < parallel_width(); ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (offered_.wait(lock, stop, [this] { return !jobs_.empty(); })) run_one(*jobs_.front(), lock);
      });
    }
  }

  void run(Job& job) {
    std::unique_lock lock(mutex_);
    jobs_.push_back(&job);
    offered_.notify_all();
    while (job.started < job.count) run_one(job, lock);
    ended_.wait(lock, [&] { return job.ended == job.count; });
  }

 private:
  void run_one(Job& job, std::unique_lock<std::mutex>& lock) {
    const size_t index = job.started++;
    if (job.started == job.count) std::erase(jobs_, &job);
    lock.unlock();
    std::exception_ptr failure;
    try {
      job.task(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!job.failure) job.failure = std::move(failure);
    if (++job.ended == job.count) ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::condition_variable ended_;
  std::vector<Job*> jobs_;  ///< Those with a task not yet started.
  std::vector<std::jthread> threads_;
};

}  // namespace

size_t parallel_width() {
  static const size_t width = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWidth);
  return width;
}

void parallel_for(size_t count, const std::function<void(size_t)>& task) {
  if (count == 1) task(0);
  if (count <= 1) return;
  static SpareThreads threads;
  Job job{task, count};
  threads.run(job);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace weft
