#include "daemon/http/workers.hpp"

#include <atomic>

#include <gtest/gtest.h>

namespace weft {
namespace {

using namespace std::chrono_literals;

TEST(Workers, JobsStartInOrderAndAllEndBeforeTheWorkersDo) {
  std::vector<int> order;
  {
    Workers workers("test", {.usual = 1, .most = 1});
    for (const int job : {1, 2, 3, 4}) workers.post([&order, job] { order.push_back(job); });
  }
  EXPECT_EQ(order, (std::vector{1, 2, 3, 4}));
}

/// Returns the most of `jobs` that ran at once. Each holds on until `together` have started.
int most_at_once(Workers::Size size, int jobs, int together) {
  std::mutex mutex;
  int running = 0;
  int most = 0;
  std::atomic<int> started = 0;
  std::atomic<int> ended = 0;
  Workers workers("test", size);
  for (int job = 0; job < jobs; ++job) {
    workers.post([&] {
      std::unique_lock lock(mutex);
      most = std::max(most, ++running);
      lock.unlock();
      for (++started; started < together;) std::this_thread::yield();
      std::this_thread::sleep_for(1ms);
      lock.lock();
      --running;
      ++ended;
    });
  }
  for (; ended < jobs; std::this_thread::sleep_for(1ms)) workers.review();
  const std::scoped_lock lock(mutex);
  return most;
}

TEST(Workers, ShortJobsShareTheUsualThreads) { EXPECT_EQ(most_at_once({3, 6, 1h}, 20, 3), 3); }

TEST(Workers, LongJobsMakeWayForOthersUpToTheMost) { EXPECT_EQ(most_at_once({2, 5, 1us}, 20, 5), 5); }

}  // namespace
}  // namespace weft
