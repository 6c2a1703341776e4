#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weft {

/// The place of `item` in `list`, to which it is added if need be.
template <typename Item>
uint32_t place_in(std::vector<Item>& list, const Item& item) {
  const auto place = static_cast<uint32_t>(std::ranges::find(list, item) - list.begin());
  if (place == list.size()) list.push_back(item);
  return place;
}

}  // namespace weft
