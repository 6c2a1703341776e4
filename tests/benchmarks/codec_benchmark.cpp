#include <random>

#include <benchmark/benchmark.h>

#include "store/local/codec/block.hpp"

namespace weft {
namespace {

constexpr uint32_t kRows = 8192;
constexpr uint32_t kColumns = 8;

/// Random walks with 0 to 3 decimal places, and one cell in a hundred missing.
Chunk walks(uint32_t rows_per_sensor) {
  std::mt19937 random(1);
  Chunk chunk;
  for (uint32_t row = 0; row < kRows; ++row) {
    chunk.sensors.push_back(row / rows_per_sensor);
    chunk.times.push_back(row % rows_per_sensor * 10 * kSecond);
  }
  for (uint32_t id = 0; id < kColumns; ++id) {
    Column& column = chunk.columns.emplace_back(Column{.position = id});
    double level = 5000;
    for (uint32_t row = 0; row < kRows; ++row) {
      level += static_cast<double>(random() % 41) - 20;
      if (random() % 100 != 0)
        column.append(row, Value::of_float(level / std::array{1.0, 10.0, 100.0, 1000.0}[id % 4]));
    }
  }
  return chunk;
}

ChunkIds any_ids() {
  static const std::vector<SensorId> sensors(kRows);
  static std::vector<ColumnId> columns;
  while (columns.size() < kColumns) columns.push_back(static_cast<ColumnId>(columns.size()));
  return {sensors, columns};
}

void encode_a_block(benchmark::State& state) {
  const Chunk chunk = walks(state.range(0));
  ByteWriter out;
  while (state.KeepRunningBatch(kRows * kColumns)) {
    out.truncate(0);
    encode_block(chunk, any_ids(), static_cast<Effort>(state.range(1)), out);
  }
  state.counters["bytes_a_value"] = static_cast<double>(out.size()) / (kRows * kColumns);
}
BENCHMARK(encode_a_block)->ArgsProduct({{32, kRows}, {0, 1}})->ArgNames({"rows_a_sensor", "thorough"});

void decode_a_block(benchmark::State& state) {
  ByteWriter out;
  const size_t head_bytes = encode_block(walks(state.range(0)), any_ids(), static_cast<Effort>(state.range(1)), out);
  while (state.KeepRunningBatch(kRows * kColumns)) {
    const BlockHead head(out.view().substr(0, head_bytes));
    const BlockKeys keys = head.decode_keys();
    for (const BlockColumn& column : head.columns()) {
      benchmark::DoNotOptimize(decode_block_column(
          column, out.view().substr(head_bytes + column.frame_offset, column.frame_bytes), keys.runs));
    }
  }
}
BENCHMARK(decode_a_block)->ArgsProduct({{32, kRows}, {0, 1}})->ArgNames({"rows_a_sensor", "thorough"});

}  // namespace
}  // namespace weft
