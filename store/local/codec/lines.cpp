#include "store/local/codec/lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {
namespace {

constexpr unsigned kPeriodFractionBits = 12;
/// Short enough to follow a crystal whose drift changes with the temperature.
constexpr size_t kLongestLine = 1024;
/// With these, the rise of a line fits 64 bits.
constexpr int64_t kLongestPeriod = int64_t{1} << 39;
constexpr int64_t kMostTicksApart = 8;
/// So many values in a row may be off the beat. One more means that the clock has jumped.
constexpr size_t kMostStrays = 3;
constexpr size_t kSamples = 31;
/// Over this many steps, jitter that adds up grows more than fivefold.
constexpr size_t kLongSpan = 32;

using Sample = std::array<int64_t, kSamples>;

/// Differences between values that are `span` apart, from all over a run that is longer than that.
Sample sample_spans(std::span<const uint64_t> run, size_t span) {
  Sample sample;
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t at = i * (run.size() - span) / kSamples;
    sample[i] = static_cast<int64_t>(std::min<uint64_t>(run[at + span] - run[at], kLongestPeriod * kLongSpan));
  }
  return sample;
}

int64_t median_of(Sample sample) {
  std::ranges::nth_element(sample, sample.begin() + kSamples / 2);
  return sample[kSamples / 2];
}

int64_t median_distance(Sample sample, int64_t centre) {
  for (int64_t& each : sample) each = std::abs(each - centre);
  return median_of(sample);
}

/// The usual step of a run, and how far steps usually are from it.
struct Beat {
  int64_t period = 1;
  int64_t jitter = 0;

  explicit Beat(std::span<const uint64_t> run) {
    if (run.size() < 2) return;
    const Sample steps = sample_spans(run, 1);
    period = std::clamp<int64_t>(median_of(steps), 1, kLongestPeriod);
    jitter = median_distance(steps, period);
  }

  [[nodiscard]] uint64_t tolerance() const { return 6 * jitter + 2; }
  [[nodiscard]] uint64_t ticks_in(uint64_t distance) const { return (distance + period / 2) / period; }
  [[nodiscard]] bool is_near(uint64_t distance, uint64_t ticks) const {
    return distance - ticks * period + tolerance() <= 2 * tolerance();
  }
  /// Whether a distance is near a few whole periods.
  [[nodiscard]] bool fits(uint64_t distance) const {
    const uint64_t ticks = ticks_in(distance);
    return ticks <= kMostTicksApart && is_near(distance, ticks);
  }
};

/// Least squares.
class Regression {
 public:
  void add(double x, double y) {
    count_ += 1;
    x_ += x;
    y_ += y;
    xx_ += x * x;
    xy_ += x * y;
  }
  [[nodiscard]] double slope() const {
    const double spread = count_ * xx_ - x_ * x_;
    return spread > 0 ? (count_ * xy_ - x_ * y_) / spread : 0;
  }
  [[nodiscard]] double intercept() const { return (y_ - slope() * x_) / count_; }

 private:
  double count_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0;
};

uint64_t rounded(double number) { return std::llround(std::clamp(number, -0x1p62, 0x1p62)); }

/// Adds a line through the first of `values` and as many more as keep the beat, and returns how many that is.
size_t fit_line(std::span<const uint64_t> values, const Beat& beat, uint64_t* ticks, Lines& lines) {
  const uint64_t origin = values[0] - beat.period;
  Regression drift;  // Of the distance from the beat, by tick.
  uint64_t on_beat = origin;
  uint64_t on_beat_tick = 0;
  uint64_t last_tick = 0;
  size_t count = 0;
  for (; count < std::min(values.size(), kLongestLine); ++count) {
    const uint64_t distance = values[count] - on_beat;
    const bool is_next = beat.is_near(distance, 1);
    const uint64_t tick = on_beat_tick + (is_next ? 1 : beat.ticks_in(distance));
    if (is_next || beat.fits(distance)) {
      on_beat = values[count];
      on_beat_tick = tick;
      drift.add(static_cast<double>(static_cast<int64_t>(tick)),
                static_cast<double>(static_cast<int64_t>(on_beat - origin - tick * beat.period)));
    } else {
      const std::span later = values.subspan(count, std::min(kMostStrays + 1, values.size() - count));
      if (std::ranges::none_of(later, [&](uint64_t value) { return beat.fits(value - on_beat); })) break;
    }
    ticks[count] = tick - last_tick;
    last_tick = tick;
  }
  lines.lengths.push_back(count);
  lines.starts.push_back(origin + rounded(drift.intercept()));
  lines.periods.push_back((beat.period << kPeriodFractionBits) + rounded(drift.slope() * (1U << kPeriodFractionBits)));
  return count;
}

/// Calls `visit(place, height)` for each value, with the height of its line there.
template <typename Visit>
void trace(const Lines& lines, Visit visit) {
  const uint64_t* const ticks = lines.ticks.data();
  size_t at = 0;
  for (size_t line = 0; line < lines.lengths.size(); ++line) {
    expect(lines.lengths[line] <= lines.ticks.size() - at, "a line to end inside its series");
    const uint64_t start = lines.starts[line];
    const uint64_t period = lines.periods[line];
    uint64_t rise = 0;
#pragma GCC unroll 4
    for (const size_t end = at + lines.lengths[line]; at < end; ++at) {
      rise += ticks[at] * period;
      visit(at, start + (rise >> kPeriodFractionBits));
    }
  }
  expect(at == lines.ticks.size(), "every value to have a line");
}

}  // namespace

bool follows_a_line(std::span<const uint64_t> run) {
  if (run.size() < 2 * kLongSpan) return false;
  const Beat beat(run);
  if (beat.jitter == 0 || beat.tolerance() > static_cast<uint64_t>(beat.period / 3)) return false;
  Sample spans = sample_spans(run, kLongSpan);
  const int64_t usual = median_of(spans);
  for (int64_t& span : spans) {  // Less whole periods, which lost readings add.
    const int64_t rest = (span - usual) % beat.period;
    span = rest - rest * 2 / beat.period * beat.period;
  }
  return median_distance(spans, median_of(spans)) * 2 <= beat.jitter * 5;
}

Lines fit_lines(std::span<const uint64_t> values, Runs runs, std::span<uint64_t> offsets) {
  Lines lines{.ticks = Buffer<uint64_t>(values.size())};
  size_t at = 0;
  for (const uint32_t length : runs) {
    const Beat beat(values.subspan(at, length));
    for (const size_t end = at + length; at < end;) {
      at += fit_line(values.subspan(at, end - at), beat, &lines.ticks[at], lines);
    }
  }
  trace(lines, [&](size_t place, uint64_t height) { offsets[place] = values[place] - height; });
  return lines;
}

void add_lines(const Lines& lines, std::span<uint64_t> offsets) {
  trace(lines, [&](size_t place, uint64_t height) { offsets[place] += height; });
}

}  // namespace weft
