#pragma once

#include <cstddef>
#include <functional>

namespace weft {

/// How many threads `parallel_for` can use, the caller's included.
size_t parallel_width();

/// Calls `task(0)` to `task(count - 1)`, on this thread and on any of the process's spare ones that are idle, so it
/// never waits for other callers. Returns when all have ended, and rethrows the first exception.
void parallel_for(size_t count, const std::function<void(size_t)>& task);

}  // namespace weft
