#include "store/catalog/joined_layouts.hpp"

#include <algorithm>

namespace weft {

std::span<const uint32_t> JoinedLayouts::parts(size_t number) const {
  const uint32_t start = number == 0 ? 0 : ends_[number - 1];
  return std::span(parts_).subspan(start, ends_[number] - start);
}

uint32_t JoinedLayouts::slot_of(std::span<const Batch::Row> rows) {
  uint64_t hash = rows.size();
  for (const Batch::Row& row : rows) hash = hash * 1'000'003 + row.layout;
  uint32_t& number = by_hash_.try_emplace(hash, size()).first->second;
  if (number == size() || !std::ranges::equal(parts(number), rows, {}, {}, &Batch::Row::layout)) {
    number = size();
    for (const Batch::Row& row : rows) parts_.push_back(row.layout);
    ends_.push_back(parts_.size());
  }
  return first_slot_ + number;
}

}  // namespace weft
