#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weft {

/// An array that grows to hold whichever slot is asked for, and moves little when it does.
template <typename State>
class Slots {
 public:
  State& at(uint32_t slot) {
    while (slot >= room_) grow();
    return pages_[slot / kPageSlots][slot % kPageSlots];
  }
  [[nodiscard]] size_t room() const { return room_; }

 private:
  static constexpr size_t kPageSlots = 128;

  /// The first page starts small, as there may be thousands of columns with a few slots each.
  void grow() {
    if (room_ % kPageSlots == 0) pages_.emplace_back();
    room_ = std::clamp<size_t>(room_ * 2, 1, room_ + kPageSlots);
    pages_.back().resize(std::min(room_, kPageSlots), State{});  // Copying one is quicker than clearing each.
  }

  std::vector<std::vector<State>> pages_;
  size_t room_ = 0;
};

}  // namespace weft
