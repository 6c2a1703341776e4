#pragma once

#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

namespace weft {

/// Hands memory from flushed memtables to new ones, since fresh pages cost as much as the rows in them. Thread-safe.
class Slabs {
 public:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  using Slab = std::unique_ptr<void, Free>;

  /// For memtables of up to `memtable_bytes`.
  explicit Slabs(size_t memtable_bytes);

  [[nodiscard]] size_t slab_bytes() const { return slab_bytes_; }
  Slab take();
  void give_back(std::vector<Slab> slabs);
  /// Frees the spare slabs, unless one was taken since the last call.
  void free_if_idle();

 private:
  size_t slab_bytes_;
  size_t most_spares_;
  std::mutex mutex_;
  std::vector<Slab> spares_;
  bool is_idle_ = true;
};

}  // namespace weft
