#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace weft {

/// Finds where an id stands in a list of sensors or columns. Its cost follows the list, not the table.
class Places {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  explicit Places(std::span<const uint32_t> ids);

  [[nodiscard]] uint32_t of(uint64_t id) const {
    if (id < dense_.size()) return dense_[id];
    if (sparse_.empty()) return kNone;
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? kNone : found->second;
  }

 private:
  std::vector<uint32_t> dense_;
  boost::unordered_flat_map<uint64_t, uint32_t> sparse_;
};

}  // namespace weft
