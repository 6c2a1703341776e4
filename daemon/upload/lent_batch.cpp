#include "daemon/upload/lent_batch.hpp"

#include <algorithm>
#include <vector>

#include "store/model/limits.hpp"

namespace weft {
namespace {

thread_local std::vector<std::unique_ptr<LentBatch::Spare>> stock;
thread_local size_t stock_bytes = 0;

}  // namespace

size_t batch_bytes(const MemoryBudget& budget) { return std::min(budget.requests.capacity_bytes() / 16, 2 * kMiB); }

size_t large_bodies_bytes(const MemoryBudget& budget) { return budget.requests.capacity_bytes() / 16 * 15; }

LentBatch::LentBatch(const MemoryBudget& budget)
    : most_stock_bytes_(std::min(budget.requests.capacity_bytes() / 16, 6 * kMiB)) {
  if (stock.empty()) {
    spare_ = std::make_unique<Spare>();
    return;
  }
  spare_ = std::move(stock.back());
  stock.pop_back();
  stock_bytes -= spare_->bytes;
}

LentBatch::~LentBatch() {
  clear();
  if (stock_bytes + spare_->bytes > most_stock_bytes_) return;
  stock_bytes += spare_->bytes;
  stock.push_back(std::move(spare_));
}

void LentBatch::clear() {
  spare_->bytes = std::max(spare_->bytes, sizeof(Spare) + spare_->batch.size_bytes());
  spare_->batch.clear();
}

}  // namespace weft
