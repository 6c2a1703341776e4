#pragma once

#include <cstddef>
#include <exception>
#include <functional>

namespace weft {

/// How many threads `parallel_for` can use, the caller's included.
size_t parallel_width();

/// Calls `task(0)` to `task(count - 1)`, on this thread and on any of the process's spare ones that are idle, so it
/// never waits for other callers. Returns when all have ended, and rethrows the first exception.
void parallel_for(size_t count, const std::function<void(size_t)>& task);

/// The same in two steps, so that the caller can do something else meanwhile.
class ParallelTasks {
 public:
  /// Spare threads start on the tasks at once.
  ParallelTasks(size_t count, std::function<void(size_t)> task);
  ParallelTasks(const ParallelTasks&) = delete;
  ParallelTasks& operator=(const ParallelTasks&) = delete;
  /// Drops the tasks that have not started, and waits for the others.
  ~ParallelTasks();

  /// Joins in, returns when all have ended, and rethrows the first exception.
  void finish();

 private:
  friend class SpareThreads;

  std::function<void(size_t)> task_;
  size_t count_;
  size_t started_ = 0;
  size_t ended_ = 0;
  std::exception_ptr failure_;
};

}  // namespace weft
