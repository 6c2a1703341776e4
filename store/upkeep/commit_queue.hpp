#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "store/store.hpp"

namespace weft {

/// Requests that wait for a store's one writing thread. Batches that wait together share a commit. A request whose
/// `batch` is null is served alone, so that no commit holds rows of a table that it drops. Thread-safe.
template <typename Request>
class CommitQueue {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  /// A group is closed once its batches have `group_bytes`.
  explicit CommitQueue(size_t group_bytes = SIZE_MAX) : group_bytes_(group_bytes) {}

  void push(Request request) {
    std::unique_lock lock(mutex_);
    const bool was_idle = queue_.empty();
    queue_.push_back(std::move(request));
    lock.unlock();
    if (was_idle) changed_.notify_one();
  }

  /// Pushes the request that `make` builds around a completion, waits for that, and throws its failure.
  template <typename Make>
  void push_and_wait(Make make) {
    const auto finished = std::make_shared<std::promise<WriteResult>>();
    std::future<WriteResult> result = finished->get_future();
    push(make([finished](WriteResult outcome) { finished->set_value(std::move(outcome)); }));
    if (const std::optional<Error> failure = result.get().failure) throw Error(failure->fault(), failure->what());
  }

  /// What is queued can still be taken.
  void close() {
    const std::lock_guard guard(mutex_);
    is_closed_ = true;
    changed_.notify_one();
  }

  /// Waits for the next group. A small one of batches gathers until `not_before`. False once closed and empty.
  bool take(std::vector<Request>& group, Instant not_before = {}) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !queue_.empty() || is_closed_; });
    if (queue_.empty()) return false;
    if (has_batch_next() && not_before > std::chrono::steady_clock::now() && queued_bytes() < kLargeCommitBytes)
      changed_.wait_until(lock, not_before, [this] { return is_closed_; });
    size_t bytes = 0;
    do {
      group.push_back(std::move(queue_.front()));
      queue_.pop_front();
      if (group.back().batch == nullptr) break;
      bytes += group.back().batch->size_bytes();
    } while (has_batch_next() && bytes < group_bytes_);
    return true;
  }

 private:
  /// Spacing syncs out saves wear on small commits only, so a large one does not wait.
  static constexpr size_t kLargeCommitBytes = 256 * kKiB;

  [[nodiscard]] bool has_batch_next() const { return !queue_.empty() && queue_.front().batch != nullptr; }

  [[nodiscard]] size_t queued_bytes() const {
    size_t bytes = 0;
    for (const Request& request : queue_) bytes += request.batch != nullptr ? request.batch->size_bytes() : 0;
    return bytes;
  }

  size_t group_bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Request> queue_;
  bool is_closed_ = false;
};

}  // namespace weft
