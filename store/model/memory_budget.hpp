#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>
#include <utility>

namespace weft {

/// Throws Fault::Unavailable.
[[noreturn]] void fail_for_want_of_memory();

/// One share of the memory budget. Thread-safe. It counts; it does not allocate.
class MemoryPool {
 public:
  explicit MemoryPool(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}
  [[nodiscard]] size_t capacity_bytes() const { return capacity_bytes_; }
  [[nodiscard]] size_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }

  /// Throws Fault::Unavailable if it is past its capacity and has several users. For work that can still be put off.
  void throw_if_crowded() const;

 private:
  friend class PoolUser;
  friend class Reservation;
  size_t capacity_bytes_;
  std::atomic<size_t> used_bytes_ = 0;
  std::atomic<size_t> users_ = 0;
};

/// Counts one request among those that draw on a pool. What a pool refuses its only user could never fit.
class PoolUser {
 public:
  explicit PoolUser(MemoryPool& pool) : pool_(pool) { ++pool_.users_; }
  PoolUser(const PoolUser&) = delete;
  PoolUser& operator=(const PoolUser&) = delete;
  ~PoolUser() { --pool_.users_; }

 private:
  MemoryPool& pool_;
};

/// Bytes held from a pool, and given back on destruction.
class Reservation {
 public:
  explicit Reservation(MemoryPool& pool) : pool_(&pool) {}
  Reservation(Reservation&& other) noexcept : pool_(other.pool_), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&&) = delete;
  ~Reservation() { pool_->used_bytes_ -= bytes_; }

  /// False, and unchanged, if the pool has too little left. Shrinking always works.
  [[nodiscard]] bool try_resize(size_t bytes);
  /// For what work cannot do without. A refusal could break off an answer, so it may take the pool a third past its
  /// capacity, and waits a little for that. Throws Fault::TooLarge, with `advice`, if there could never be room; else
  /// Fault::Unavailable.
  void resize(size_t bytes, std::string_view advice);
  /// Counts memory that is in use already, even past the pool's capacity.
  void force_resize(size_t bytes);
  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  MemoryPool* pool_;
  size_t bytes_ = 0;
};

/// The `memory` setting, in fixed shares so that no kind of work can starve another.
/// What the shares leave is for the program itself, its connections and compaction.
struct MemoryBudget {
  explicit MemoryBudget(size_t bytes)
      : total_bytes(bytes),
        requests(bytes / 16 * 3),
        memtables(bytes / 16 * 2),
        catalog(bytes / 16 * 3),
        caches(bytes / 16),
        queries(bytes / 16 * 3) {}

  size_t total_bytes;
  MemoryPool requests;  ///< Bodies, and the batches parsed from them.
  MemoryPool memtables;
  MemoryPool catalog;
  MemoryPool caches;
  MemoryPool queries;
};

}  // namespace weft
