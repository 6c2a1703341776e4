#pragma once

#include <future>
#include <vector>

namespace weft::clickhouse {

/// Runs `task(0)` to `task(count - 1)`, each on a thread, since they mostly wait for a server. Throws when all have
/// ended, if any did.
template <typename Task>
void side_by_side(size_t count, const Task& task) {
  std::vector<std::future<void>> others;
  for (size_t each = 1; each < count; ++each) others.push_back(std::async(std::launch::async, task, each));
  if (count > 0) task(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace weft::clickhouse
