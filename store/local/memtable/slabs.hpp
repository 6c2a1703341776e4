#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace weft {

/// Hands memory from flushed memtables to new ones, since fresh pages cost as much as the rows in them. Thread-safe.
class Slabs {
 public:
  using Words = std::array<uint64_t, 16384>;
  using Slab = std::unique_ptr<Words>;

  /// For memtables of up to `memtable_bytes`.
  explicit Slabs(size_t memtable_bytes) : most_spares_(memtable_bytes / sizeof(Words)) {}

  Slab take();
  void give_back(std::vector<Slab> slabs);
  /// Frees the spare slabs, unless one was taken since the last call.
  void free_if_idle();

 private:
  size_t most_spares_;
  std::mutex mutex_;
  std::vector<Slab> spares_;
  bool is_idle_ = true;
};

}  // namespace weft
