#pragma once

#include <deque>

#include "store/local/memtable/memtable.hpp"
#include "store/local/segment/segment_files.hpp"
#include "store/view/clock.hpp"

namespace weft {

/// The files and memtables that the store is done with, but that readers may still hold. Thread-safe.
class ReaderHolds {
 public:
  /// Flushed memtables may keep about `memtable_bytes` between them.
  ReaderHolds(const Clock& clock, size_t memtable_bytes) : clock_(clock), memtable_bytes_(memtable_bytes) {}

  void add(const std::shared_ptr<const SegmentFiles>& files);
  void add(const std::shared_ptr<Memtable>& memtable);
  /// Takes back what has been held for too long, or is needed. Its readers fail if they come back for it.
  void take_back(bool is_short_of_space);
  /// Of the files.
  [[nodiscard]] uint64_t held_bytes() const;

 private:
  template <typename T>
  struct Held {
    std::weak_ptr<T> what;
    Duration since;  ///< By the steady clock.
  };

  const Clock& clock_;
  size_t memtable_bytes_;
  mutable std::mutex mutex_;
  std::deque<Held<const SegmentFiles>> files_;
  std::deque<Held<Memtable>> memtables_;  ///< The newest first.
  std::atomic<uint64_t> held_bytes_ = 0;
};

}  // namespace weft
