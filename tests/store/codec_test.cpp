#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "store/local/codec/block.hpp"
#include "store/local/codec/floats.hpp"

namespace weft {
namespace {

using Bits = std::vector<uint64_t>;
using Generator = std::function<uint64_t(size_t)>;

uint64_t bits_of(double number) { return std::bit_cast<uint64_t>(number); }

Bits generate(size_t count, const Generator& value) {
  Bits bits(count);
  for (size_t i = 0; i < count; ++i) bits[i] = value(i);
  return bits;
}

/// Checks that the values come back, and returns the bits that each took.
double round_trip(bool floats, const Bits& bits, Runs runs, Effort effort) {
  ByteWriter out;
  floats ? encode_floats(bits, runs, effort, out) : encode_integers(bits, runs, effort, out);
  const std::vector<char> exact(out.view().begin(), out.view().end());  // So that a sanitizer sees any overrun.
  ByteReader in({exact.data(), exact.size()});
  Bits decoded(bits.size());
  floats ? decode_floats(in, runs, decoded) : decode_integers(in, runs, decoded);
  EXPECT_TRUE(decoded == bits);
  EXPECT_TRUE(in.at_end());
  return 8.0 * static_cast<double>(out.size()) / static_cast<double>(bits.size());
}

double bits_each(bool floats, const Generator& value, Effort effort = Effort::Quick) {
  const uint32_t count = 4000;
  return round_trip(floats, generate(count, value), {&count, 1}, effort);
}

TEST(Packing, EveryWidthAndLengthComesBack) {
  std::mt19937_64 random(1);
  for (unsigned width = 0; width <= 64; ++width) {
    for (const size_t count : {0, 1, 7, 8, 9, 15, 63, 64, 65, 71, 72, 73, 130, 1000}) {
      const Bits numbers =
          generate(count, [&](size_t) { return width == 0 ? 0 : random() >> (random() % 50 == 0 ? 0 : 64 - width); });
      ByteWriter out;
      pack(numbers, count % 2 == 0 ? Effort::Quick : Effort::Thorough, out);
      ByteReader in(out.view());
      Bits unpacked(count);
      unpack(in, unpacked);
      ASSERT_EQ(unpacked, numbers) << width << " bits";
      ASSERT_TRUE(in.at_end());
    }
  }
}

TEST(Numbers, AnyMixtureComesBackBitForBit) {
  std::mt19937_64 random(2);
  const std::vector<Generator> kinds{
      [&](size_t) { return random(); },
      [&](size_t) { return random() % 3 - 1; },
      [](size_t i) { return 1'700'000'000'000'000'000 + i * 10'000'000'000; },
      [](size_t i) { return i * i * 7; },
      [&](size_t) { return random() % 2 == 0 ? uint64_t{1} << 63U : (uint64_t{1} << 63U) - 1; },
      [&](size_t) { return bits_of(static_cast<double>(random() % 100000) / 100); },
      [&](size_t) { return bits_of(static_cast<double>(random() % 100) * 0.1); },
      [&](size_t) { return bits_of(static_cast<float>(random() % 9999) / 7.0F); },
      [&](size_t) {
        return bits_of(std::array{-0.0, 0.0, 4.9e-324, 1.7976931348623157e308, 1e15, -3e18}[random() % 6]);
      },
      [](size_t) { return bits_of(21.5); }};
  for (int round = 0; round < 3000; ++round) {
    const Generator& usual = kinds[random() % kinds.size()];
    const Generator& rare = kinds[random() % kinds.size()];
    const uint64_t odds = 1 + random() % 200;
    std::vector<uint32_t> runs(1 + random() % 12);
    size_t count = 0;
    for (uint32_t& length : runs) count += length = 1 + random() % (round % 2 == 0 ? 3 : 100);
    const Bits bits = generate(count, [&](size_t i) { return random() % odds == 0 ? rare(i) : usual(i); });
    for (const bool floats : {false, true})
      round_trip(floats, bits, runs, round % 3 == 0 ? Effort::Thorough : Effort::Quick);
    ASSERT_FALSE(HasFailure()) << "round " << round;
  }
}

TEST(Numbers, CostLittleMoreThanTheirInformation) {
  std::mt19937_64 random(3);
  int64_t level = 500000;
  const auto walk = [&](int step) { return level += static_cast<int64_t>(random() % (2 * step + 1)) - step; };
  EXPECT_LT(bits_each(false, [](size_t i) { return 1'700'000'000'000'000'000 + i * 10'000'000'000; }), 0.1);
  EXPECT_LT(bits_each(false, [](size_t i) { return i * i; }), 0.1);
  EXPECT_LT(bits_each(true, [](size_t) { return bits_of(21.5); }), 0.1);
  EXPECT_LT(bits_each(true, [&](size_t) { return bits_of(static_cast<double>(walk(500)) / 1e5); }), 10.2);
  EXPECT_LT(bits_each(true, [&](size_t) { return bits_of(static_cast<double>(walk(7)) / 4); }), 4.2);
  EXPECT_LT(bits_each(true, [&](size_t) { return bits_of(static_cast<double>(walk(7)) * 0.1); }), 6.2);
  EXPECT_LT(bits_each(true, [&](size_t) { return bits_of(static_cast<float>(walk(7)) / 97.0F); }), 10);
  EXPECT_LT(bits_each(true, [&](size_t) { return bits_of(std::sqrt(static_cast<double>(2 + random() % 16))); }), 4.5);
  EXPECT_LT(
      bits_each(
          false, [&](size_t) { return random() % 2 == 0 ? 100 : random() % 4 * 60 + random() % 2; }, Effort::Thorough),
      5.0);
}

/// Checks that times come back, and returns the bits that each took.
double bits_a_time(const Bits& times, Runs runs) {
  ByteWriter out;
  encode_times(times, runs, Effort::Thorough, out);
  ByteReader in(out.view());
  Bits decoded(times.size());
  decode_integers(in, runs, decoded);
  EXPECT_TRUE(decoded == times);
  EXPECT_TRUE(in.at_end());
  return 8.0 * static_cast<double>(out.size()) / static_cast<double>(times.size());
}

/// A sensor that reports every 30 s by a clock that runs slow, up to 63 ms late: six bits of jitter.
struct Clock {
  std::mt19937_64 random{5};
  double tick_ms = 1.7e12;

  bool one_in(uint64_t odds) { return random() % odds == 0; }
  uint64_t next() { return (static_cast<uint64_t>(tick_ms += 30'001.37) + random() % 64) * kMillisecond; }
};

TEST(Times, JitterIsPaidForOnceThroughDriftGapsStraysAndRestarts) {
  const uint32_t count = 8000;
  const auto cost = [&](const std::function<uint64_t(Clock&)>& next) {
    Clock clock;
    return bits_a_time(generate(count, [&](size_t) { return next(clock); }), {&count, 1});
  };
  EXPECT_LT(cost([](Clock& clock) { return clock.next(); }), 6.25);
  EXPECT_LT(cost([](Clock& clock) {
              if (clock.one_in(10)) clock.next();
              return clock.next();
            }),
            7.1);
  EXPECT_LT(cost([](Clock& clock) { return clock.next() + (clock.one_in(100) ? 4 * kSecond : 0); }), 6.5);
  EXPECT_LT(cost([](Clock& clock) {
              if (clock.one_in(500)) clock.tick_ms += static_cast<double>(clock.random() % 1'000'000);
              return clock.next();
            }),
            6.5);
}

TEST(Times, JitterThatAddsUpIsCodedAsDifferences) {
  const uint32_t count = 8000;
  std::mt19937_64 random(6);
  uint64_t time = 0;
  EXPECT_LT(bits_a_time(generate(count, [&](size_t) { return time += 30'000 + random() % 64; }), {&count, 1}), 6.1);
}

TEST(Times, EachSensorPaysOnlyForItsOwnClock) {
  Clock clock;
  uint64_t time = 0;
  const Bits times = generate(6000, [&](size_t i) {
    return i < 2000 ? clock.next() : i < 4000 ? i * kMinute : time += 1 + clock.random() % (1U << 30U);
  });
  EXPECT_LT(bits_a_time(times, std::array{2000U, 2000U, 2000U}), (6 + 0 + 30) / 3.0 + 0.3);
}

TEST(Times, AnyComeBackWhateverBreaksTheirBeat) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 1000; ++round) {
    std::vector<uint32_t> runs(1 + random() % 4);
    Bits times;
    for (uint32_t& length : runs) {
      length = 1 + random() % (random() % 4 == 0 ? 3 : 1500);
      const uint64_t period = random() >> (10 + random() % 54);
      const uint64_t odds = 2 + random() % 300;
      uint64_t tick = random();
      for (uint32_t i = 0; i < length; ++i) {
        tick += random() % odds == 0 ? random() >> (random() % 64) : period;
        times.push_back(random() % odds == 0 ? random() : tick + random() % (period / 50 + 1));
      }
    }
    bits_a_time(times, runs);
    ASSERT_FALSE(HasFailure()) << "round " << round;
  }
}

TEST(Numbers, EachKindOfSensorInAColumnPaysOnlyForItself) {
  std::mt19937_64 random(8);
  const Bits bits = generate(6000, [&](size_t i) {
    const size_t kind = i / 1000 % 3;
    const auto draw = static_cast<double>(random() % 16);
    return bits_of(kind == 0 ? (200 + draw) / 10 : kind == 1 ? static_cast<double>(i) / 1000 : std::sqrt(i + draw));
  });
  EXPECT_LT(round_trip(true, bits, std::vector<uint32_t>(6, 1000), Effort::Thorough), (4 + 0 + 48) / 3.0 + 0.3);
}

ChunkIds mixed_ids() {
  static constexpr std::array kSensors{SensorId{9}, SensorId{4}, SensorId{6}};
  static constexpr std::array kColumns{ColumnId{2}, ColumnId{70}};
  return {kSensors, kColumns};
}

Chunk mixed_chunk() {
  Chunk chunk;
  chunk.columns = {{.position = 0}, {.position = 1}};
  for (uint32_t row = 0; row < 300; ++row) {
    chunk.sensors.push_back(row / 100);
    chunk.times.push_back(row % 100 * kMinute);
    if (row % 50 != 7) chunk.columns[0].append(row, Value::of_float(std::sqrt(row)));
    if (row % 30 == 0) chunk.columns[1].append(row, row % 60 == 0 ? Value::of_string("off") : Value::of_int(-5));
  }
  return chunk;
}

std::vector<Column> decode_columns(std::string_view bytes, size_t head_bytes) {
  const BlockHead head(bytes.substr(0, head_bytes));
  const BlockKeys keys = head.decode_keys();
  std::vector<Column> columns;
  for (const BlockColumn& column : head.columns()) {
    columns.push_back(
        decode_block_column(column, bytes.substr(head_bytes + column.frame_offset, column.frame_bytes), keys.runs));
  }
  return columns;
}

TEST(Block, KeepsKeysCellsAndBounds) {
  ByteWriter out;
  const size_t head_bytes = encode_block(mixed_chunk(), mixed_ids(), Effort::Quick, out);
  const BlockHead head(out.view().substr(0, head_bytes));
  const BlockKeys keys = head.decode_keys();
  EXPECT_EQ(keys.sensors, (std::vector{SensorId{9}, SensorId{4}, SensorId{6}}));
  EXPECT_EQ(keys.times[101], kMinute);
  EXPECT_EQ(head.columns()[0].totals->max, Value::of_float(std::sqrt(299)));
  EXPECT_EQ(head.columns()[1].id, ColumnId{70});
  const std::vector<Column> columns = decode_columns(out.view(), head_bytes);
  EXPECT_EQ(columns[0].size(), 294);
  EXPECT_EQ(columns[0].rows[8], 9);
  EXPECT_EQ(columns[0].value(8), Value::of_float(3));
  EXPECT_EQ(columns[1].value(2), Value::of_string("off"));
  EXPECT_EQ(columns[1].value(3), Value::of_int(-5));
}

TEST(Block, NoticesAnyDamagedByte) {
  ByteWriter out;
  const size_t head_bytes = encode_block(mixed_chunk(), mixed_ids(), Effort::Quick, out);
  for (size_t at = 0; at < out.size(); ++at) {
    std::string damaged(out.view());
    damaged[at] ^= 0x10;
    ASSERT_ANY_THROW(decode_columns(damaged, head_bytes)) << "byte " << at;
  }
}

TEST(Totals, SumsNeitherWrapNorLoseSmallParts) {
  Totals integers;
  integers.add(ValueType::Int, Bits{7'000'000'000'000'000'000, 7'000'000'000'000'000'000, static_cast<uint64_t>(-3)});
  EXPECT_EQ(integers.sum(), Value::of_uint(13'999'999'999'999'999'997U));
  EXPECT_EQ(integers.min, Value::of_int(-3));
  integers.add(ValueType::Uint, Bits{16'000'000'000'000'000'003U});
  EXPECT_EQ(integers.sum(), Value::of_float(3e19));

  Totals floats;
  floats.add(ValueType::Float, generate(102, [](size_t i) {
               return bits_of(i == 0 ? 1e18 : i == 101 ? -1e18 : 0.25);
             }));
  floats.add(ValueType::String, Bits{0});
  EXPECT_EQ(floats.sum(), Value::of_float(25));
  EXPECT_EQ(floats.count, 103);
  EXPECT_EQ(floats.numbers, 102);
}

}  // namespace
}  // namespace weft
