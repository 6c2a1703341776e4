#include "store/local/codec/integers.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "store/local/codec/groups.hpp"
#include "store/local/codec/lines.hpp"
#include "store/model/buffer.hpp"
#include "store/model/vectorized.hpp"

namespace weft {
namespace {

enum class Coding : uint8_t {
  Constant = 0,
  AboveLeast = 1,
  AroundCentre = 2,
  Differences = 3,
  Multiples = 4,
  Lines = 5,
  Groups = 6
};

constexpr size_t kSamples = 31;
constexpr size_t kWorthAnalysing = 8;
constexpr unsigned kMaxNesting = 8;

struct Bounds {
  int64_t least;
  int64_t greatest;
};

WEFT_VECTORIZED Bounds bounds_of(std::span<const uint64_t> values) {
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t greatest = std::numeric_limits<int64_t>::min();
  for (const uint64_t value : values) {
    least = std::min(least, static_cast<int64_t>(value));
    greatest = std::max(greatest, static_cast<int64_t>(value));
  }
  return {least, greatest};
}

/// A few values, and what coding them around their centre would cost.
class Sample {
 public:
  void add(uint64_t value) { values_[size_++] = static_cast<int64_t>(value); }
  [[nodiscard]] size_t size() const { return size_; }

  struct Fit {
    uint64_t centre;
    double bits;  ///< For each value.
  };
  [[nodiscard]] Fit fit() const {
    if (size_ == 0) return {0, 64};
    const Fit median = around(middle());
    const Fit zero = around(0);  // The true centre of most differences, which a median only comes near.
    return zero.bits < median.bits + 0.4 && median.bits > 1 ? zero : median;
  }

 private:
  /// Near the median: that of three medians of three, found without a branch.
  [[nodiscard]] int64_t middle() const {
    const auto of_three = [](int64_t a, int64_t b, int64_t c) {
      return std::max(std::min(a, b), std::min(std::max(a, b), c));
    };
    const auto third = [&](size_t first) {
      return of_three(values_[first * size_ / 9], values_[(first + 3) * size_ / 9], values_[(first + 6) * size_ / 9]);
    };
    return of_three(third(0), third(1), third(2));
  }

  [[nodiscard]] Fit around(uint64_t centre) const {
    size_t bits = 0;
    for (size_t i = 0; i < size_; ++i) bits += std::bit_width(zigzag(static_cast<int64_t>(values_[i] - centre)));
    return {centre, static_cast<double>(bits) / static_cast<double>(size_)};
  }

  std::array<int64_t, kSamples> values_{};
  size_t size_ = 0;
};

/// Spreads over `size` places without falling in step with any period in them.
size_t sample_place(size_t sample, size_t size) {
  if (size <= kSamples) return sample;
  const size_t stride = size / kSamples;
  return sample * stride + (((sample * 0x9E3779B9U) & 0xFFFFFFFFU) * stride >> 32U);
}

struct Samples {
  Sample values;
  Sample differences;
  Sample second_differences;
};

Samples take_samples(std::span<const uint64_t> values, Runs runs) {
  Samples samples;
  size_t run = 0;
  size_t run_start = 0;
  for (size_t sample = 0; sample < std::min(kSamples, values.size()); ++sample) {
    const size_t at = sample_place(sample, values.size());
    while (at >= run_start + runs[run]) run_start += runs[run++];
    samples.values.add(values[at]);
    if (at >= run_start + 1) samples.differences.add(values[at] - values[at - 1]);
    if (at >= run_start + 2) samples.second_differences.add(values[at] - 2 * values[at - 1] + values[at - 2]);
  }
  return samples;
}

/// A step that divides every value's distance from `least`; 1 if there is none to speak of.
uint64_t sampled_step(std::span<const uint64_t> values, Bounds bounds) {
  const auto least = static_cast<uint64_t>(bounds.least);
  uint64_t step = static_cast<uint64_t>(bounds.greatest) - least;
  for (size_t sample = 0; sample < std::min(kSamples, values.size()) && step > 1; ++sample) {
    const uint64_t distance = values[sample_place(sample, values.size())] - least;
    if (distance % step != 0) step = std::gcd(step, distance);
  }
  return step;
}

/// Divides by multiplying with the inverse modulo 2^64, which is exact for multiples and huge for all else.
WEFT_VECTORIZED bool divide(std::span<const uint64_t> values, uint64_t least, uint64_t step, uint64_t* quotients) {
  const int twos = std::countr_zero(step);
  const uint64_t odd = step >> twos;
  uint64_t inverse = odd;
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  uint64_t greatest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    quotients[i] = std::rotr((values[i] - least) * inverse, twos);
    greatest = std::max(greatest, quotients[i]);
  }
  return greatest <= UINT64_MAX / step;
}

WEFT_VECTORIZED void multiply_add(std::span<uint64_t> values, uint64_t step, uint64_t least) {
  for (uint64_t& value : values) value = value * step + least;
}

WEFT_VECTORIZED void subtract(std::span<const uint64_t> values, uint64_t base, bool fold_sign, uint64_t* residuals) {
  for (size_t i = 0; i < values.size(); ++i) {
    residuals[i] = fold_sign ? zigzag(static_cast<int64_t>(values[i] - base)) : values[i] - base;
  }
}

WEFT_VECTORIZED void add_back(std::span<uint64_t> values, uint64_t base, bool fold_sign) {
  for (uint64_t& value : values) value = (fold_sign ? static_cast<uint64_t>(unzigzag(value)) : value) + base;
}

WEFT_VECTORIZED void take_differences(const uint64_t* values, Runs runs, uint64_t* __restrict heads,
                                      uint64_t* __restrict differences) {
  for (const uint32_t length : runs) {
    *heads++ = values[0];
    for (size_t i = 1; i < length; ++i) differences[i - 1] = values[i] - values[i - 1];
    values += length;
    differences += length - 1;
  }
}

Buffer<uint32_t> without_heads(Runs runs) {
  Buffer<uint32_t> shorter;
  shorter.reserve(runs.size());
  for (const uint32_t length : runs) {
    if (length > 1) shorter.push_back(length - 1);
  }
  return shorter;
}

/// What an encoding may still try. Each level of nesting gives some of it up.
struct Choices {
  Effort effort;
  bool step;
  unsigned differences;
  bool lines = false;
};

void encode(std::span<const uint64_t> values, Runs runs, Choices choices, ByteWriter& out);

bool encode_multiples(std::span<const uint64_t> values, Runs runs, Bounds bounds, Choices choices, ByteWriter& out) {
  uint64_t step = sampled_step(values, bounds);
  if (step == 1) return false;
  const auto least = static_cast<uint64_t>(bounds.least);
  Buffer<uint64_t> quotients(values.size());
  if (!divide(values, least, step, quotients.data())) {
    for (size_t i = 0; i < values.size() && step > 1; ++i) {
      if ((values[i] - least) % step != 0) step = std::gcd(step, values[i] - least);
    }
    if (step == 1) return false;
    divide(values, least, step, quotients.data());
  }
  out.fixed(Coding::Multiples);
  out.signed_varint(bounds.least);
  out.varint(step);
  choices.step = false;
  encode(quotients, runs, choices, out);
  return true;
}

void encode_differences(std::span<const uint64_t> values, Runs runs, Choices rest, ByteWriter& out) {
  Buffer<uint64_t> parts(values.size());
  const std::span heads = std::span(parts).first(runs.size());
  const std::span differences = std::span(parts).subspan(runs.size());
  take_differences(values.data(), runs, heads.data(), differences.data());
  out.fixed(Coding::Differences);
  const uint32_t one_run = heads.size();
  encode(heads, {&one_run, 1}, {rest.effort, false, 1}, out);
  encode(differences, without_heads(runs), rest, out);
}

void encode_lines(std::span<const uint64_t> values, Runs runs, Effort effort, ByteWriter& out) {
  Buffer<uint64_t> offsets(values.size());
  const Lines lines = fit_lines(values, runs, offsets);
  out.fixed(Coding::Lines);
  out.varint(lines.lengths.size());
  const uint32_t one_run = lines.lengths.size();
  for (const auto* part : {&lines.lengths, &lines.starts, &lines.periods}) {
    encode(*part, {&one_run, 1}, {effort, false, 1}, out);
  }
  encode(lines.ticks, runs, {effort, false, 0}, out);
  encode(offsets, runs, {effort, false, 0}, out);
}

/// How many of a microsecond, a millisecond and a second seem to divide the steps of a run of times.
unsigned coarseness_of(std::span<const uint64_t> times) {
  uint64_t step = 0;
  for (const uint64_t time : times.first(std::min<size_t>(times.size(), 4))) step = std::gcd(step, time - times[0]);
  return std::ranges::count_if(std::array{kMicrosecond, kMillisecond, kSecond},
                               [&](Duration unit) { return step % unit == 0; });
}

void encode(std::span<const uint64_t> values, Runs runs, Choices choices, ByteWriter& out) {
  if (values.empty()) return;
  const Bounds bounds = bounds_of(values);
  if (bounds.least == bounds.greatest) {
    out.fixed(Coding::Constant);
    out.signed_varint(bounds.least);
    return;
  }
  Sample::Fit fit{0, 64};
  if (values.size() >= kWorthAnalysing) {
    if (choices.step && encode_multiples(values, runs, bounds, choices, out)) return;
    if (choices.lines) return encode_lines(values, runs, choices.effort, out);
    const Samples samples = take_samples(values, runs);
    fit = samples.values.fit();
    if (choices.differences > 0) {
      const double first = samples.differences.fit().bits;
      const double second = choices.differences > 1 && first > 2 ? samples.second_differences.fit().bits : 64;
      // A value that seldom changes looks constant in a sample, and its changes are fewer than its other values.
      if (std::min(first, second) < fit.bits * 0.85 || (first == 0 && samples.differences.size() > kSamples / 2)) {
        return encode_differences(values, runs, {choices.effort, false, second + 1 < first ? 1U : 0U}, out);
      }
    }
  }
  const uint64_t spread = static_cast<uint64_t>(bounds.greatest) - static_cast<uint64_t>(bounds.least);
  const bool centred = fit.bits + 2 < static_cast<double>(std::bit_width(spread)) || fit.bits < 1;
  const uint64_t base = centred ? fit.centre : bounds.least;
  out.fixed(centred ? Coding::AroundCentre : Coding::AboveLeast);
  out.signed_varint(static_cast<int64_t>(base));
  Buffer<uint64_t> residuals(values.size());
  subtract(values, base, centred, residuals.data());
  pack(residuals, choices.effort, out);
}

void decode(ByteReader& in, Runs runs, std::span<uint64_t> values, unsigned nesting);

void decode_differences(ByteReader& in, Runs runs, std::span<uint64_t> values, unsigned nesting) {
  Buffer<uint64_t> heads(runs.size());
  const uint32_t one_run = heads.size();
  decode(in, {&one_run, 1}, heads, nesting);
  // The differences wait at the array's end, where the sums never overtake them.
  const std::span differences = values.subspan(runs.size());
  decode(in, without_heads(runs), differences, nesting);
  const uint64_t* from = differences.data();
  uint64_t* to = values.data();
  for (size_t run = 0; run < runs.size(); ++run) {
    uint64_t sum = heads[run];
    *to++ = sum;
#pragma GCC unroll 4
    for (uint32_t left = runs[run] - 1; left > 0; --left) *to++ = sum += *from++;
  }
}

void decode_lines(ByteReader& in, Runs runs, std::span<uint64_t> values, unsigned nesting) {
  const uint32_t one_run = in.varint_up_to(values.size());
  Lines lines{.ticks = Buffer<uint64_t>(values.size())};
  for (auto* part : {&lines.lengths, &lines.starts, &lines.periods}) {
    part->resize(one_run);
    decode(in, {&one_run, 1}, *part, nesting);
  }
  decode(in, runs, lines.ticks, nesting);
  decode(in, runs, values, nesting);
  add_lines(lines, values);
}

void decode(ByteReader& in, Runs runs, std::span<uint64_t> values, unsigned nesting) {
  if (values.empty()) return;
  expect(nesting < kMaxNesting, "less deeply nested codings");
  const auto coding = in.fixed<Coding>();
  if (coding == Coding::Differences) return decode_differences(in, runs, values, nesting + 1);
  if (coding == Coding::Lines) return decode_lines(in, runs, values, nesting + 1);
  if (coding == Coding::Groups) {
    return Groups::read(in, runs, values,
                        [&](Runs own, std::span<uint64_t> some) { decode(in, own, some, nesting + 1); });
  }
  const auto base = static_cast<uint64_t>(in.signed_varint());
  if (coding == Coding::Constant) {
    std::ranges::fill(values, base);
  } else if (coding == Coding::Multiples) {
    const uint64_t step = in.varint();
    decode(in, runs, values, nesting + 1);
    multiply_add(values, step, base);
  } else {
    expect(coding == Coding::AboveLeast || coding == Coding::AroundCentre, "a known integer coding");
    unpack(in, values);
    if (base != 0 || coding == Coding::AroundCentre) add_back(values, base, coding == Coding::AroundCentre);
  }
}

}  // namespace

void encode_integers(std::span<const uint64_t> values, Runs runs, Effort effort, ByteWriter& out) {
  encode(values, runs, {effort, true, 2}, out);
}

void encode_times(std::span<const uint64_t> times, Runs runs, Effort effort, ByteWriter& out) {
  if (effort == Effort::Quick || !has_long_runs(runs, times.size())) return encode_integers(times, runs, effort, out);
  const Groups groups(times, runs, [](std::span<const uint64_t> run) {
    return coarseness_of(run) * 2 + (follows_a_line(run) ? 1 : 0);
  });
  const auto encode_kind = [&](unsigned kind, std::span<const uint64_t> some, Runs own) {
    encode(some, own, {effort, true, 2, kind % 2 == 1}, out);
  };
  if (groups.kinds().size() == 1) return encode_kind(groups.kinds().front(), times, runs);
  out.fixed(Coding::Groups);
  groups.write(encode_kind, out);
}

void decode_integers(ByteReader& in, Runs runs, std::span<uint64_t> values) { decode(in, runs, values, 0); }

void encode_integers(std::span<const uint64_t> values, Effort effort, ByteWriter& out) {
  const uint32_t one_run = values.size();
  encode_integers(values, {&one_run, 1}, effort, out);
}

void decode_integers(ByteReader& in, std::span<uint64_t> values) {
  const uint32_t one_run = values.size();
  decode_integers(in, {&one_run, 1}, values);
}

}  // namespace weft
