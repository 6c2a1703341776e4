#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "store/model/memory_budget.hpp"

namespace weft {

/// The threads of one lane, started as they are needed. Thread-safe.
///
/// Unlike Asio's pool, whose threads take turns, it gives a job to the one that worked last. Its caches are warm, and
/// the others do not each come to hold a large query's worth of freed memory.
class Workers {
 public:
  using Clock = std::chrono::steady_clock;

  struct Size {
    size_t usual;          ///< How many jobs run at once, not counting the long ones.
    size_t long_jobs = 0;  ///< One that turns long when so many already are is asked to make way.
    size_t most = usual;   ///< Threads, for when jobs cannot make way.
    /// A short job waits about this long at most, however long others take.
    Clock::duration long_after = Clock::duration::max();
  };

  struct Job {
    /// Must not throw. Once `make_way` is requested it should end soon, if it can be posted again as a long job.
    std::function<void(const std::stop_token& make_way)> run;
    bool is_long = false;         ///< It starts only when fewer than `long_jobs` run.
    const void* owner = nullptr;  ///< For `withdraw`.
  };

  /// `name` is for `top` and debuggers, and must outlive it.
  /// `memory`, if any, is what the jobs draw on: long ones but the oldest make way while it is past its capacity, and
  /// start only while half of it is free.
  Workers(const char* name, Size size, const MemoryPool* memory = nullptr);
  /// Waits for the jobs that were posted.
  ~Workers();

  /// Jobs start in the order posted, until one has waited for `long_after`. Then the newest and the oldest take turns,
  /// so that a backlog does not delay every later job by its whole length.
  void post(Job job);
  /// Drops the job of `owner`, and returns true, if it has not started.
  bool withdraw(const void* owner);
  /// Finds the jobs that have turned long, and starts those that waited behind them. Call it now and then.
  void review();
  /// Whether as many long jobs again as it should have did not make way.
  [[nodiscard]] bool crowded() const { return long_jobs_ >= 2 * size_.long_jobs; }

 private:
  struct Waiting {
    Job job;
    Clock::time_point since;
  };

  struct Worker {
    enum class State { Idle, Short, Long };

    Job job;
    State state = State::Idle;
    Clock::time_point busy_since;
    std::stop_source make_way;
    std::condition_variable called;
    std::thread thread;
  };

  [[nodiscard]] size_t busy() const { return workers_.size() - idle_.size(); }
  /// The queue of which a job may start now, if any.
  std::deque<Waiting>* ready_queue();
  void free_memory_of_a_long_job();
  void add_worker();
  /// Gives a job of `queue` to the last of the idle.
  Worker& assign_next(std::deque<Waiting>& queue);
  void hand_out(std::unique_lock<std::mutex>& lock);
  void work(Worker& self);

  const char* name_;
  Size size_;
  const MemoryPool* memory_;
  std::mutex mutex_;
  std::deque<Waiting> waiting_;
  std::deque<Waiting> waiting_long_;
  std::atomic<size_t> long_jobs_ = 0;  ///< Those that run.
  bool newest_is_next_ = true;
  std::vector<Worker*> idle_;  ///< The last has worked most recently.
  bool closing_ = false;
  std::deque<Worker> workers_;
};

}  // namespace weft
