#include <random>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "query/output/encoder.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr uint32_t kSensors = 1000;
constexpr uint32_t kTimes = 30;
constexpr uint32_t kColumns = 10;

/// Five minutes of a fleet. One cell in a hundred is missing.
Chunk fleet_chunk() {
  std::mt19937 random(1);
  Chunk chunk;
  for (uint32_t row = 0; row < kSensors * kTimes; ++row) {
    chunk.sensors.push_back(row / kTimes);
    chunk.times.push_back((1'700'000'000 + row % kTimes * 10) * kSecond);
  }
  for (uint32_t id = 0; id < kColumns; ++id) {
    Column& column = chunk.columns.emplace_back(Column{.position = id});
    for (uint32_t row = 0; row < chunk.size(); ++row) {
      const double value = id < 3 ? random() % 9'000'000 / 1e5 : random() % 2000;
      if (random() % 100 != 0) column.append(row, Value::of_float(value));
    }
  }
  return chunk;
}

void lay_out_by_time(benchmark::State& state) {
  const Chunk chunk = fleet_chunk();
  Sheet sheet;
  while (state.KeepRunning()) {
    state.PauseTiming();
    Chunk copy = chunk;
    state.ResumeTiming();
    sheet.assign(std::move(copy), KeyOrder::ByTime);
    benchmark::DoNotOptimize(sheet.rows().data());
  }
}
BENCHMARK(lay_out_by_time)->Unit(benchmark::kMillisecond);

void encode_rows(benchmark::State& state, MakeFormat make_format) {
  Heading heading{.table = "readings"};
  for (uint32_t column = 0; column < kColumns; ++column) heading.columns.push_back(fmt::format("column_{}", column));
  heading.name_of = [](uint32_t) {
    return GroupName{.sensor = "driver=Andy,fleet=South,model=G-2000,name=truck_123,version=v1.5"};
  };
  const TextStyle style;
  const auto format = make_format(heading, style);
  Sheet sheet;
  sheet.assign(fleet_chunk(), KeyOrder::ByTime);
  Encoder encoder(*format, heading, 16 * kMiB);
  std::string text;
  while (state.KeepRunning()) {
    encoder.start(sheet);
    while (!encoder.done()) {
      text.clear();
      encoder.append_piece(text);
    }
  }
}
BENCHMARK_CAPTURE(encode_rows, json, json_format)->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(encode_rows, ndjson, ndjson_format)->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(encode_rows, csv, csv_format)->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(encode_rows, line, line_format)->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime();

}  // namespace
}  // namespace weft
