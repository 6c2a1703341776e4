#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace weft::clickhouse {

/// Cuts the numbers from 0 to `last` into consecutive stretches, whose lengths follow how full the others proved to be.
/// The first that it offers is the whole.
class Stretches {
 public:
  explicit Stretches(uint64_t last) : last_(last), end_(last) {}

  [[nodiscard]] bool is_done() const { return is_done_; }
  /// The ends of the stretch on offer, both included.
  [[nodiscard]] uint64_t first() const { return first_; }
  [[nodiscard]] uint64_t last() const { return last_; }

  /// Offers a shorter one in place of one that is too full. False if there is none.
  bool shorten() {
    if (first_ == last_) return false;
    crowded_until_ = last_;
    last_ = first_ + (last_ - first_) / kFactor;
    return true;
  }

  /// Goes on to the next, which there is room to make `growth` times as long.
  void advance(double growth) {
    is_done_ = last_ == end_;
    if (is_done_) return;
    const double wanted = (static_cast<double>(last_ - first_) + 1) * std::min<double>(growth, kFactor);
    first_ = last_ + 1;
    // After a stretch with next to nothing, what made a longer one too full is still ahead: close in on it by halves.
    if (growth < kFactor || crowded_until_ < first_) crowded_until_.reset();
    const uint64_t room = crowded_until_ ? (*crowded_until_ - first_) / 2 : end_ - first_;
    last_ = first_ + (wanted < static_cast<double>(room) ? static_cast<uint64_t>(wanted) : room);
  }

  void offer_the_rest() { last_ = end_; }

 private:
  static constexpr uint64_t kFactor = 16;

  uint64_t first_ = 0;
  uint64_t last_;
  uint64_t end_;
  std::optional<uint64_t> crowded_until_;
  bool is_done_ = false;
};

}  // namespace weft::clickhouse
