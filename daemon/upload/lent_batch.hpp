#pragma once

#include <memory>

#include "store/model/batch.hpp"
#include "store/model/memory_budget.hpp"

namespace weft {

/// About the most that one batch of a request holds.
size_t batch_bytes(const MemoryBudget& budget);
/// How much of the requests' share large or slow bodies may fill. The rest is kept for small ones.
size_t large_bodies_bytes(const MemoryBudget& budget);

/// An empty batch from this thread's stock. It goes back there, with the memory that it has grown into.
class LentBatch {
 public:
  explicit LentBatch(const MemoryBudget& budget);
  ~LentBatch();

  Batch& operator*() { return spare_->batch; }
  Batch* operator->() { return &spare_->batch; }
  void clear();

  struct Spare {
    Batch batch;
    size_t bytes = 0;  ///< The most that it has held.
  };

 private:
  size_t most_stock_bytes_;
  std::unique_ptr<Spare> spare_;
};

}  // namespace weft
