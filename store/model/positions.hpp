#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/ids.hpp"

namespace weft {

constexpr uint32_t kNoPosition = UINT32_MAX;

/// Finds where an id stands in a list of sensors or columns. Its cost follows the list, not the table.
template <CatalogId Id>
class Positions {
 public:
  explicit Positions(std::span<const Id> ids) {
    if (ids.empty()) return;
    const size_t end = size_t{number_of(std::ranges::max(ids))} + 1;
    if (end <= 32 * ids.size() + 256) {
      dense_.resize(end, kNoPosition);
      for (uint32_t position = 0; position < ids.size(); ++position) dense_[number_of(ids[position])] = position;
    } else {
      sparse_.reserve(ids.size());
      for (uint32_t position = 0; position < ids.size(); ++position) sparse_.emplace(ids[position], position);
    }
  }

  /// `kNoPosition` if it is not in the list.
  [[nodiscard]] uint32_t of(Id id) const {
    if (number_of(id) < dense_.size()) return dense_[number_of(id)];
    if (sparse_.empty()) return kNoPosition;
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? kNoPosition : found->second;
  }

 private:
  std::vector<uint32_t> dense_;
  boost::unordered_flat_map<Id, uint32_t> sparse_;
};

}  // namespace weft
