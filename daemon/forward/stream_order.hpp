#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

namespace weft::forward {

/// A message that its sender gave up on may still come, after a newer one, and bring back a value that was corrected.
/// So each sender numbers its messages, and the receiver stores them only in that order. Thread-safe.
class StreamOrder {
 public:
  /// Calls `store` unless a later message of the stream has been stored; then it returns that one's sequence.
  std::optional<uint64_t> in_order(uint64_t stream, uint64_t sequence, const std::function<void()>& store) {
    const std::lock_guard guard(mutex_);
    if (last_.size() >= kMostStreams) last_.clear();
    uint64_t& last = last_[stream];
    if (sequence < last) return last;
    last = sequence;
    store();
    return std::nullopt;
  }

 private:
  static constexpr size_t kMostStreams = 10'000;

  std::mutex mutex_;
  std::map<uint64_t, uint64_t> last_;
};

}  // namespace weft::forward
