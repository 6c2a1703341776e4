#include "store/model/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft {
namespace {

using Number = Meter::Number;
using Numbers = std::span<const Number>;

/// How many times a meter's other rises a step must be to be a leap.
constexpr double kLeapFactor = 500;

constexpr Number kZero{};

void note(Rise& rise, const Number& number) {
  rise.has_numbers = true;
  rise.has_floats |= number.is_float;
}

/// The two are not subtracted first, so that a climb gives the same sum in one step as in many.
void add_step(Rise& rise, const Number& from, const Number& to) {
  note(rise, from);
  rise.sum.add(-from.value);
  rise.sum.add(to.value);
  if (to.residue != from.residue) rise.sum.add(to.residue - from.residue);
}

bool is_reset(double from, double to) { return from - to > std::abs(from) / 10; }

/// The `count` numbers before `end`, or as many as there are.
Numbers before(Numbers numbers, size_t end, size_t count) { return numbers.first(end).last(std::min(count, end)); }

Numbers from(Numbers numbers, size_t first, size_t count) {
  return numbers.subspan(first, std::min(count, numbers.size() - first));
}

/// Whether most of `numbers` are no more than `near` past `level`, in the `direction` 1 or -1.
bool mostly_within(Numbers numbers, double level, double direction, double near) {
  size_t past = 0;
  for (const Number& number : numbers) past += (number.value - level) * direction > near ? 1 : 0;
  return 2 * past < numbers.size();
}

/// Whether the numbers from `start` up to `end`, which have one on each side, leave the meter's track and come back.
bool is_glitch(Numbers numbers, size_t start, size_t end) {
  const double left = numbers[start - 1].value;
  const double back = numbers[end].value;
  const double first = numbers[start].value;
  const double last = numbers[end - 1].value;
  const double low = std::min(left, back);
  const double high = std::max(left, back);
  const double off = std::min(std::max(low - first, first - high), std::max(low - last, last - high));
  if (high - low >= off) return false;  // As it is for most, so it comes first.
  const bool is_low = last < low;
  // A real restart also has a peak before its fall, or a climb after it, so such a run must stand out far more.
  const double near = is_low && std::abs(last - first) > off / 2 ? off / 100 : off * 2 / 3;
  if (high - low > near || back == 0 || is_reset(left, back)) return false;
  // A counter that is often out there, or that goes on to climb as far, did not stray.
  return mostly_within(before(numbers, start, Meter::kTrackBefore), left, is_low ? -1 : 1, near) &&
         mostly_within(from(numbers, end, Meter::kTrackAfter), back, 1, near);
}

/// A bit for each number from `start` on that is off the track in a glitch that begins there.
unsigned strays_from(Numbers numbers, size_t start) {
  unsigned strays = 0;
  for (size_t end = start + 1; end <= start + Meter::kLongestGlitch && end < numbers.size(); ++end) {
    if (!is_glitch(numbers, start, end)) continue;
    const auto [low, high] = std::minmax(numbers[start - 1].value, numbers[end].value);
    for (size_t at = start; at < end; ++at) {
      if (numbers[at].value < low || numbers[at].value > high) strays |= 1U << (at - start);
    }
  }
  return strays;
}

double time_between(const Number& earlier, const Number& later) {
  return static_cast<double>(static_cast<uint64_t>(later.time) - static_cast<uint64_t>(earlier.time));
}

/// Whether a step of `size` to the number `at` is out of all proportion to the rises around it, in size and in speed.
bool is_leap(Numbers numbers, size_t at, double size, double duration) {
  bool rises = false;
  for (const Numbers side : {from(numbers, at, Meter::kAhead + 1), before(numbers, at, Meter::kTrackBefore)}) {
    const Number* previous = nullptr;
    for (const Number& number : side) {
      if (number.value <= 0) continue;
      if (previous != nullptr && number.value > previous->value) {
        const double pace =
            (number.value - previous->value) * std::max(1.0, duration / time_between(*previous, number));
        if (size <= kLeapFactor * pace) return false;
        rises = true;
      }
      previous = &number;
    }
  }
  return rises;
}

}  // namespace

Value Meter::Number::to_value() const {
  if (is_float) return Value::of_float(value);
  const Int128 whole = static_cast<Int128>(value) + residue;
  return whole > INT64_MAX ? Value::of_uint(static_cast<uint64_t>(whole)) : Value::of_int(static_cast<int64_t>(whole));
}

Meter::Meter(const Number& level) : recent_(kTrackBefore, level) {
  for (Number& number : recent_) number.slot = kNoSlot;
  count_.position = kTrackBefore;
  count_.highs.push_back({kTrackBefore - 1, recent_.back()});
}

void Meter::follow(Numbers numbers, Slots<Rise>& rises) {
  const size_t next = std::max(count_.position - recent_position_, numbers.size() - std::min(numbers.size(), kAhead));
  count_.add(numbers, count_.position - recent_position_, next, rises);
  const size_t dropped = next - std::min(next, kTrackBefore);
  recent_position_ += dropped;
  recent_.assign(numbers.begin() + dropped, numbers.end());
}

Meter::Number Meter::finish(Numbers numbers, Slots<Rise>& rises) {
  // The next range brings the numbers ahead again, so the count stays where it is.
  Count count = count_;
  count.add(numbers, count_.position - recent_position_, recent_.size(), rises);
  for (Number& number : recent_) number.slot = kNoSlot;
  return count.highs.empty() ? recent_.back() : count.highs.front().number;
}

void Meter::Count::add(Numbers numbers, size_t first, size_t end, Slots<Rise>& rises) {
  Rise unwanted;
  for (size_t at = first; at < end;) {
    size_t added = add_climb(numbers, at, end, rises);
    if (added == 0) {
      add_one(numbers, at, numbers[at].slot == kNoSlot ? unwanted : rises.at(numbers[at].slot));
      added = 1;
    }
    at += added;
    position += added;
  }
}

/// Most of a meter's life is a plain climb, whose steps add up to its last number less its first. Adds what there is
/// of one from `first` on, and returns how many numbers that was.
size_t Meter::Count::add_climb(Numbers numbers, size_t first, size_t end, Slots<Rise>& rises) {
  if (highs.size() != 1 || highs[0].position + 1 != position || position <= kLongestGlitch || strays != 0) {
    return 0;
  }
  const Number& start = numbers[first - 1];
  const double ceiling = start.value > 0 ? HUGE_VAL : start.value;  // A rise from zero may be a leap.
  size_t stop = first;
  while (stop < numbers.size() && numbers[stop].value >= numbers[stop - 1].value && numbers[stop].value <= ceiling &&
         numbers[stop].is_float == start.is_float) {
    ++stop;
  }
  // Its last numbers may be a glitch.
  if (stop <= first + kLongestGlitch) return 0;
  stop = std::min(end, stop - kLongestGlitch);

  for (size_t at = first, next = first; at < stop; at = next) {
    const uint32_t slot = numbers[at].slot;
    while (next < stop && numbers[next].slot == slot) ++next;
    if (slot != kNoSlot) add_step(rises.at(slot), numbers[at - 1], numbers[next - 1]);
  }
  highs[0] = {position + (stop - first) - 1, numbers[stop - 1]};
  return stop - first;
}

void Meter::Count::add_one(Numbers numbers, size_t at, Rise& rise) {
  const Number& number = numbers[at];
  note(rise, number);
  if (at > 0) strays |= strays_from(numbers, at);
  const bool is_stray = (std::exchange(strays, strays >> 1U) & 1U) != 0;
  if (!highs.empty() && highs.front().position + kLongestDip < position) highs.erase(highs.begin());
  if (is_stray) return;

  if (!highs.empty()) {
    const Number& previous = highs.back().number;
    const Number& high = highs.front().number;
    const bool reset = is_reset(previous.value, number.value);
    const bool at_either_end = position <= kLongestGlitch || at + kLongestGlitch >= numbers.size();
    const bool doubtful = reset || previous.value <= 0 || at_either_end;
    const double size = reset ? number.value : std::abs(number.value - previous.value);
    if (doubtful && is_leap(numbers, at, size, time_between(previous, number))) {
      highs.clear();
    } else if (reset) {
      if (number.value > 0) add_step(rise, kZero, number);
      highs.clear();
    } else if (number.value >= high.value) {
      add_step(rise, high, number);
    }
  }
  while (!highs.empty() && highs.back().number.value <= number.value) highs.pop_back();
  highs.push_back({position, number});
}

}  // namespace weft
