#include "store/local/compaction/block_cutter.hpp"

#include <algorithm>
#include <utility>

#include "store/model/chunk_parts.hpp"

namespace weft {
namespace {

size_t weight_of(const Chunk& chunk) {
  size_t weight = chunk.size();
  for (const Column& column : chunk.columns) weight += column.size() + column.strings.size() / kBytesPerWeight;
  return weight;
}

/// Chunks are held until they nearly fill a block, and are cut only if they are well over one.
size_t least_to_write(BlockWeights weights) { return weights.usual * 3 / 4; }
size_t most_uncut(BlockWeights weights) { return weights.usual * 3 / 2; }

}  // namespace

void BlockCutter::add(Chunk chunk) {
  const size_t weight = weight_of(chunk);
  RowCensus census;
  census.add_weight(weight);
  for (size_t row = 0, end = 0; row < chunk.size(); row = end) {
    end = chunk.end_of_sensor(row);
    census.add_sensor(end - row);
  }
  weights_ = BlockWeights::of(order_, census.busy_sensors(), census.row_weight(), budget_bytes_);
  held_weight_ += weight;
  held_.push_back(std::move(chunk));
  if (held_weight_ >= least_to_write(weights_)) write();
}

void BlockCutter::write() {
  const Chunk chunk = merge_chunks(std::exchange(held_, {}));
  if (std::exchange(held_weight_, 0) > most_uncut(weights_)) {
    for (const Chunk& block : cut(chunk)) writer_.add_block(file_, block, ids_);
  } else if (!chunk.empty()) {
    writer_.add_block(file_, chunk, ids_);
  }
}

std::vector<Chunk> BlockCutter::cut(const Chunk& chunk) const {
  std::vector<uint32_t> weights(chunk.size(), 1);
  for (const Column& column : chunk.columns) {
    for (const uint32_t row : column.rows) ++weights[row];
    for (size_t cell = 0; cell < column.size() && !column.strings.empty(); ++cell) {
      weights[column.rows[cell]] += column.value(cell).text.size() / kBytesPerWeight;
    }
  }
  // Runs over the chunk's times let it be cut as a memtable is. Where a run points says which rows it has.
  const auto* const times = reinterpret_cast<const uint64_t*>(chunk.times.data());
  Buffer<RowRun> runs;
  for (uint32_t row = 0, end = 0; row < chunk.size(); row = end) {
    while (end < chunk.size() && chunk.sensors[end] == chunk.sensors[row] && weights[end] == weights[row]) ++end;
    runs.push_back(RowRun{{}, times, 1, 0, chunk.sensors[row], weights[row]}.part(row, end));
  }
  Buffer<uint32_t> block_of_row(chunk.size());
  uint32_t blocks = 0;
  for_each_block(runs, order_, weights_, [&](std::span<const RowRun> block) {
    for (const RowRun& run : block) std::fill_n(&block_of_row[run.words - times], run.rows, blocks);
    ++blocks;
  });
  return split_chunk(chunk, block_of_row, blocks);
}

}  // namespace weft
