#include "daemon/http/workers.hpp"

#include <atomic>
#include <latch>

#include <gtest/gtest.h>

namespace weft {
namespace {

using namespace std::chrono_literals;

TEST(Workers, JobsStartInOrderAndAllEndBeforeTheWorkersDo) {
  std::vector<int> order;
  {
    Workers workers("test", {.usual = 1});
    for (const int job : {1, 2, 3, 4}) workers.post({[&order, job](const std::stop_token&) { order.push_back(job); }});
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
    workers.post({[&](const std::stop_token&) {
      std::unique_lock lock(mutex);
      most = std::max(most, ++running);
      lock.unlock();
      for (++started; started < together;) std::this_thread::yield();
      std::this_thread::sleep_for(1ms);
      lock.lock();
      --running;
      ++ended;
    }});
  }
  for (; ended < jobs; std::this_thread::sleep_for(1ms)) workers.review();
  const std::scoped_lock lock(mutex);
  return most;
}

TEST(Workers, ShortJobsShareTheUsualThreads) { EXPECT_EQ(most_at_once({3, 3, 6, 1h}, 20, 3), 3); }

TEST(Workers, LongJobsMakeWayForOthersUpToTheMost) { EXPECT_EQ(most_at_once({2, 5, 5, 1us}, 20, 5), 5); }

/// A job that runs until it is released.
struct HeldJob {
  Workers::Job job(bool is_long = false) {
    const auto run = [this](const std::stop_token& token) {
      make_way = token;
      started.count_down();
      released.wait();
    };
    return {run, is_long, this};
  }

  std::stop_token make_way;
  std::latch started{1};
  std::latch released{1};
};

TEST(Workers, OnlyAJobThatTurnsLongAmongEnoughOthersIsAskedToMakeWay) {
  HeldJob first;
  HeldJob second;
  Workers workers("test", {.usual = 1, .long_jobs = 1, .most = 3, .long_after = 0s});
  for (HeldJob* held : {&first, &second}) {
    EXPECT_FALSE(workers.crowded());
    workers.post(held->job());
    held->started.wait();
    workers.review();
  }
  EXPECT_FALSE(first.make_way.stop_requested());
  EXPECT_TRUE(second.make_way.stop_requested());
  EXPECT_TRUE(workers.crowded());
  for (HeldJob* held : {&first, &second}) held->released.count_down();
}

TEST(Workers, ALongJobWaitsForAnotherToEndWhileShortOnesPassAndCanBeWithdrawn) {
  HeldJob running;
  HeldJob withdrawn;
  HeldJob next;
  HeldJob brief;
  Workers workers("test", {.usual = 1, .long_jobs = 1, .most = 4});
  for (HeldJob* held : {&running, &withdrawn, &next}) workers.post(held->job(true));
  workers.post(brief.job());
  brief.started.wait();
  EXPECT_FALSE(workers.withdraw(&running));
  EXPECT_TRUE(workers.withdraw(&withdrawn));
  running.released.count_down();
  next.started.wait();
  for (HeldJob* held : {&next, &brief}) held->released.count_down();
}

TEST(Workers, WhileMemoryIsShortLongJobsMakeWayButForTheOldest) {
  MemoryPool pool(100);
  Reservation held(pool);
  HeldJob oldest;
  HeldJob newest;
  HeldJob waiting;
  Workers workers("test", {.usual = 1, .long_jobs = 4, .most = 4}, &pool);
  for (HeldJob* job : {&oldest, &newest}) {
    workers.post(job->job(true));
    job->started.wait();
  }
  held.force_resize(101);
  workers.post(waiting.job(true));
  workers.review();
  workers.review();
  EXPECT_FALSE(oldest.make_way.stop_requested());
  EXPECT_TRUE(newest.make_way.stop_requested());
  EXPECT_TRUE(workers.withdraw(&waiting));
  for (HeldJob* job : {&oldest, &newest}) job->released.count_down();
}

TEST(Workers, InABacklogTheNewestAndTheOldestTakeTurns) {
  std::vector<int> order;
  HeldJob first;
  {
    Workers workers("test", {.usual = 1, .long_after = 0s});
    workers.post(first.job());
    for (const int job : {1, 2, 3, 4, 5})
      workers.post({[&order, job](const std::stop_token&) { order.push_back(job); }});
    first.released.count_down();
  }
  EXPECT_EQ(order, (std::vector{1, 5, 2, 4, 3}));
}

}  // namespace
}  // namespace weft
