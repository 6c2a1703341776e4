#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "store/model/buffer.hpp"
#include "store/model/slots.hpp"
#include "store/model/sums.hpp"
#include "store/model/time.hpp"

namespace weft {

/// The rule of `increase`, for one sensor's column: glitches, resets, dips and leaps, as docs/reading.md has them.
/// What a number adds depends only on the `kBehind` numbers before it and the `kAhead` after it, so following a meter
/// can start and stop anywhere.
class Meter {
 public:
  static constexpr size_t kLongestGlitch = 3;
  static constexpr size_t kTrackBefore = 8;  ///< How many numbers on each side of a glitch show the meter's track.
  static constexpr size_t kTrackAfter = 4;
  static constexpr size_t kLongestDip = 60;
  static constexpr size_t kBehind = kLongestDip + kLongestGlitch - 1 + kTrackBefore;
  static constexpr size_t kAhead = kLongestGlitch - 1 + kTrackAfter;
  static constexpr uint32_t kNoSlot = ~0U;

  struct Number {
    Time time;
    double value;
    uint32_t slot;    ///< Where its rise adds up, if that is wanted.
    int16_t residue;  ///< What `value` rounds away from a large integer.
    bool is_float;

    static Number of(Time time, const Value& number, uint32_t slot) {
      const double value = number.to_double();
      const bool is_float = number.type == ValueType::Float;
      const bool rounded = !is_float && std::abs(value) >= 0x1p53;
      return {time, value, slot, static_cast<int16_t>(rounded ? number.to_long_double() - value : 0), is_float};
    }
    [[nodiscard]] Value to_value() const;
  };

  Meter() = default;
  /// One that has stood at `level` for a while.
  explicit Meter(const Number& level);

  /// The last few numbers, some of which wait for those that follow.
  [[nodiscard]] std::span<const Number> recent() const { return recent_; }
  /// `numbers` are `recent()` and then the next ones. Adds the rise of each that has enough after it.
  void follow(std::span<const Number> numbers, Slots<Rise>& rises);
  /// Adds the rises of those that wait. `numbers` are `recent()` and the `kAhead` after them, or as many as there are.
  /// Returns the number from which the next rise would count.
  Number finish(std::span<const Number> numbers, Slots<Rise>& rises);
  /// Whether a number that has a slot is still waiting.
  [[nodiscard]] bool waits() const { return !recent_.empty() && recent_.back().slot != kNoSlot; }
  [[nodiscard]] size_t heap_bytes() const {
    return recent_.capacity() * sizeof(Number) + (count_.highs.capacity() - 1) * sizeof(High);
  }

 private:
  struct High {
    uint64_t position;
    Number number;
  };

  /// What the numbers that are done with leave for the next. A position counts the numbers before it.
  struct Count {
    uint64_t position = 0;
    unsigned strays = 0;  ///< A bit for each number from `position` on that is known to be a glitch's.
    /// The numbers since the last reset that no later one has reached, glitches apart. The first is the high, and the
    /// last is the meter's previous reading.
    boost::container::small_vector<High, 1> highs;

    void add(std::span<const Number> numbers, size_t first, size_t end, Slots<Rise>& rises);
    size_t add_climb(std::span<const Number> numbers, size_t first, size_t end, Slots<Rise>& rises);
    void add_one(std::span<const Number> numbers, size_t at, Rise& rise);
  };

  Buffer<Number> recent_;
  uint64_t recent_position_ = 0;
  Count count_;
};

}  // namespace weft
