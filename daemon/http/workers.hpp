#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace weft {

/// The threads of one lane, started as they are needed. Thread-safe.
///
/// Unlike Asio's pool, whose threads take turns, it gives a job to the one that worked last. Its caches are warm, and
/// the others do not each come to hold a large query's worth of freed memory.
class Workers {
 public:
  using Clock = std::chrono::steady_clock;

  struct Size {
    size_t usual;              ///< How many jobs run at once, not counting those that have run for `long_job`.
    size_t most;               ///< Counting those too.
    Clock::duration long_job;  ///< So a short job waits about this long at most, however long others take.
  };

  /// `name` is for `top` and debuggers, and must outlive it.
  Workers(const char* name, Size size);
  /// Waits for the jobs that were posted.
  ~Workers();

  /// Jobs start in the order posted, and must not throw.
  void post(std::function<void()> job);
  /// Starts the jobs that waited behind those that have since become long. Call it now and then.
  void review();

 private:
  static constexpr Clock::time_point kIdle = Clock::time_point::min();

  struct Worker {
    std::function<void()> job;
    Clock::time_point busy_since = kIdle;
    std::condition_variable called;
    std::thread thread;
  };

  [[nodiscard]] bool has_room() const;
  void add_worker();
  /// Gives the first job that waits to the last of the idle.
  Worker& assign_next();
  void hand_out(std::unique_lock<std::mutex>& lock);
  void work(Worker& self);

  const char* name_;
  Size size_;
  std::mutex mutex_;
  std::deque<std::function<void()>> waiting_;
  std::vector<Worker*> idle_;  ///< The last has worked most recently.
  bool closing_ = false;
  std::deque<Worker> workers_;
};

}  // namespace weft
