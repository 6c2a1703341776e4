#include "store/view/places.hpp"

#include <algorithm>

namespace weft {

Places::Places(std::span<const uint32_t> ids) {
  if (ids.empty()) return;
  const size_t end = size_t{std::ranges::max(ids)} + 1;
  if (end <= 32 * ids.size() + 256) {
    dense_.resize(end, kNone);
    for (uint32_t place = 0; place < ids.size(); ++place) dense_[ids[place]] = place;
  } else {
    sparse_.reserve(ids.size());
    for (uint32_t place = 0; place < ids.size(); ++place) sparse_.emplace(ids[place], place);
  }
}

}  // namespace weft
