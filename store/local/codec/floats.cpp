#include "store/local/codec/floats.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/local/codec/groups.hpp"
#include "store/model/buffer.hpp"
#include "store/model/vectorized.hpp"

namespace weft {
namespace {

enum class Coding : uint8_t { Bits = 0, Decimal = 1, CorrectedDecimal = 2, Dictionary = 3, Groups = 4 };

constexpr std::array kPowersOfTen{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
constexpr size_t kSamples = 16;
constexpr uint64_t kNearUlps = 16;  ///< A decimal that went through arithmetic is off by no more.
constexpr unsigned kFloat32SpareBits = 29;

// Adding 1.5 * 2^52 leaves a number's nearest integer in the low bits, in any vector instruction set.
constexpr double kRounder = 0x1.8p52;
constexpr double kLargestScaled = 0x1p51;

inline uint64_t to_scaled(uint64_t bits, double power) {
  const double scaled = std::bit_cast<double>(bits) * power;
  return std::bit_cast<uint64_t>((std::fabs(scaled) < kLargestScaled ? scaled : 0) + kRounder) -
         std::bit_cast<uint64_t>(kRounder);
}

inline uint64_t from_scaled(uint64_t scaled, double power) {
  return std::bit_cast<uint64_t>((std::bit_cast<double>(scaled + std::bit_cast<uint64_t>(kRounder)) - kRounder) /
                                 power);
}

inline bool is_far(uint64_t correction) { return correction + kNearUlps > 2 * kNearUlps; }

/// Whether any value differs from its scaled form.
WEFT_VECTORIZED bool scale(std::span<const uint64_t> bits, double power, uint64_t* __restrict scaled) {
  uint64_t differences = 0;
  for (size_t i = 0; i < bits.size(); ++i) {
    scaled[i] = to_scaled(bits[i], power);
    differences |= bits[i] ^ from_scaled(scaled[i], power);
  }
  return differences != 0;
}

WEFT_VECTORIZED void unscale(std::span<uint64_t> values, double power) {
  for (uint64_t& value : values) value = from_scaled(value, power);
}

/// The fewest decimal places that most of a sample needs; nothing if the values are not short decimals.
std::optional<size_t> sampled_places(std::span<const uint64_t> bits) {
  std::array<size_t, kPowersOfTen.size() + 1> needing{};
  size_t samples = 0;
  uint64_t all = 0;
  for (size_t i = 0, stride = bits.size() / kSamples | 1U; i < bits.size(); i += stride, ++samples) {
    all |= bits[i];
    size_t places = 0;
    while (places < kPowersOfTen.size() &&
           is_far(bits[i] - from_scaled(to_scaled(bits[i], kPowersOfTen[places]), kPowersOfTen[places]))) {
      ++places;
    }
    // Any double is near some decimal of 15 digits.
    if (places < kPowersOfTen.size() && std::fabs(std::bit_cast<double>(bits[i])) * kPowersOfTen[places] > 1e13) {
      places = kPowersOfTen.size();
    }
    ++needing[places];
  }
  // A place costs every value 10/3 bits, and a value that needs more than it gets costs about 56.
  std::optional<size_t> best;
  size_t best_cost = samples * 3 * 46;
  for (size_t places = 0, unserved = samples; places < kPowersOfTen.size(); ++places) {
    unserved -= needing[places];
    const size_t cost = samples * places * 10 + unserved * 3 * 56;
    if (needing[places] > 0 && (cost < best_cost || (unserved == 0 && !best))) {
      best = places;
      best_cost = cost;
    }
  }
  const bool widened_float32 = std::countr_zero(all) >= static_cast<int>(kFloat32SpareBits);
  return best && *best > 6 && widened_float32 ? std::nullopt : best;
}

struct Decimals {
  size_t places;
  Buffer<uint64_t> scaled;
  Buffer<uint64_t> corrections;  ///< What to add to each value's bits. Empty if nothing.
  Buffer<uint64_t> far_values;

  Decimals(std::span<const uint64_t> bits, size_t decimal_places) : places(decimal_places), scaled(bits.size()) {
    const double power = kPowersOfTen[places];
    if (!scale(bits, power, scaled.data())) return;
    corrections = scaled;
    unscale(corrections, power);
    for (size_t i = 0; i < bits.size(); ++i) {
      corrections[i] = bits[i] - corrections[i];
      if (is_far(corrections[i])) far_values.push_back(bits[i]);
    }
  }
};

/// False, having written nothing, if many values are no such decimals after all.
bool encode_decimals(std::span<const uint64_t> bits, size_t places, Runs runs, Effort effort, ByteWriter& out) {
  Decimals decimals(bits, places);
  if (decimals.far_values.size() > bits.size() / 64) {  // The sample may have missed the longer decimals.
    const auto more_places = sampled_places(decimals.far_values);
    if (more_places > places && (*more_places - places) * bits.size() < decimals.far_values.size() * 32) {
      Decimals longer(bits, *more_places);
      if (longer.far_values.size() < decimals.far_values.size()) decimals = std::move(longer);
    }
  }
  if (decimals.far_values.size() > bits.size() / 4) return false;
  out.fixed(decimals.corrections.empty() ? Coding::Decimal : Coding::CorrectedDecimal);
  out.fixed<uint8_t>(decimals.places);
  encode_integers(decimals.scaled, runs, effort, out);
  for (uint64_t& correction : decimals.corrections) correction = zigzag(static_cast<int64_t>(correction));
  pack(decimals.corrections, effort, out);
  return true;
}

/// False, having written nothing, unless values repeat a lot: a converter's few thousand levels, say.
bool encode_dictionary(std::span<const uint64_t> bits, Runs runs, Effort effort, ByteWriter& out) {
  const size_t most = bits.size() / 4;
  boost::unordered_flat_map<uint64_t, uint32_t> places;
  for (size_t i = 0; i < bits.size(); ++i) {
    places.emplace(bits[i], 0);
    const bool hopeless = i == 255 && places.size() > 240;
    if (places.size() > most || hopeless) return false;
  }
  Buffer<uint64_t> entries;
  for (const auto& entry : places) entries.push_back(entry.first);
  std::ranges::sort(entries);
  for (size_t place = 0; place < entries.size(); ++place) places[entries[place]] = place;
  Buffer<uint64_t> chosen(bits.size());
  std::ranges::transform(bits, chosen.begin(), [&](uint64_t value) { return places[value]; });
  out.fixed(Coding::Dictionary);
  out.varint(entries.size());
  encode_integers(entries, effort, out);
  encode_integers(chosen, runs, effort, out);
  return true;
}

/// Tells runs apart by their decimal places, and by whether they move by a digit or by many.
unsigned kind_of(std::span<const uint64_t> run) {
  const std::optional<size_t> places = sampled_places(run);
  if (!places) return 0;
  const double power = kPowersOfTen[*places];
  size_t large_steps = 0;
  for (size_t i = 1, stride = run.size() / kSamples | 1U; i < run.size(); i += stride) {
    large_steps += to_scaled(run[i], power) - to_scaled(run[i - 1], power) + 1 > 2 ? 1 : 0;
  }
  return 1 + *places * 2 + (large_steps > kSamples / 4 ? 1 : 0);
}

void encode_alike(std::span<const uint64_t> bits, Runs runs, Effort effort, ByteWriter& out) {
  if (const auto places = sampled_places(bits); places && encode_decimals(bits, *places, runs, effort, out)) return;
  if (encode_dictionary(bits, runs, effort, out)) return;
  out.fixed(Coding::Bits);
  encode_integers(bits, runs, effort, out);
}

void decode_alike(ByteReader& in, Coding coding, Runs runs, std::span<uint64_t> bits) {
  if (coding == Coding::Bits) return decode_integers(in, runs, bits);
  if (coding == Coding::Dictionary) {
    Buffer<uint64_t> entries(in.varint_up_to(bits.size()));
    decode_integers(in, entries);
    decode_integers(in, runs, bits);
    for (uint64_t& value : bits) {
      expect(value < entries.size(), "a place in the dictionary");
      value = entries[value];
    }
    return;
  }
  expect(coding == Coding::Decimal || coding == Coding::CorrectedDecimal, "a known float coding");
  const double power = kPowersOfTen[in.varint_up_to(kPowersOfTen.size() - 1)];
  decode_integers(in, runs, bits);
  unscale(bits, power);
  if (coding == Coding::Decimal) return;
  Buffer<uint64_t> corrections(bits.size());
  unpack(in, corrections);
  for (size_t i = 0; i < bits.size(); ++i) bits[i] += static_cast<uint64_t>(unzigzag(corrections[i]));
}

}  // namespace

void encode_floats(std::span<const uint64_t> bits, Runs runs, Effort effort, ByteWriter& out) {
  if (effort == Effort::Quick || runs.size() == 1 || !has_long_runs(runs, bits.size())) {
    return encode_alike(bits, runs, effort, out);
  }
  const Groups groups(bits, runs, kind_of);
  if (groups.kinds().size() == 1) return encode_alike(bits, runs, effort, out);
  out.fixed(Coding::Groups);
  groups.write(
      [&](unsigned /*kind*/, std::span<const uint64_t> some, Runs own) { encode_alike(some, own, effort, out); }, out);
}

void decode_floats(ByteReader& in, Runs runs, std::span<uint64_t> bits) {
  const auto coding = in.fixed<Coding>();
  if (coding != Coding::Groups) return decode_alike(in, coding, runs, bits);
  Groups::read(in, runs, bits,
               [&](Runs own, std::span<uint64_t> some) { decode_alike(in, in.fixed<Coding>(), own, some); });
}

}  // namespace weft
