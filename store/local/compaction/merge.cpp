#include "store/local/compaction/merge.hpp"

#include "store/local/memtable/dealing.hpp"
#include "store/local/scan/local_scan.hpp"

namespace weft {
namespace {

std::vector<Chunk> split_chunk(const Chunk& chunk, const Deal& deal) {
  std::vector<Chunk> parts(deal.blocks);
  Buffer<uint32_t> new_row(chunk.size());
  for (size_t row = 0; row < chunk.size(); ++row) {
    Chunk& part = parts[deal.block_of_row[row]];
    new_row[row] = part.size();
    part.sensors.push_back(chunk.sensors[row]);
    part.times.push_back(chunk.times[row]);
  }
  for (const Column& column : chunk.columns) {
    // Neighbouring rows mostly share a block, so cells move in stretches.
    for (size_t begin = 0, end = 0; begin < column.size(); begin = end) {
      const uint32_t block = deal.block_of_row[column.rows[begin]];
      while (end < column.size() && deal.block_of_row[column.rows[end]] == block) ++end;
      std::vector<Column>& columns = parts[block].columns;
      if (columns.empty() || columns.back().id != column.id) columns.emplace_back().id = column.id;
      Column& to = columns.back();
      if (!column.strings.empty()) {
        for (size_t cell = begin; cell < end; ++cell) to.append(new_row[column.rows[cell]], column.value(cell));
        continue;
      }
      const size_t start = to.size();
      to.resize(start + end - begin);
      std::transform(&column.rows[begin], &column.rows[begin] + (end - begin), &to.rows[start],
                     [&](uint32_t row) { return new_row[row]; });
      std::copy_n(&column.types[begin], end - begin, &to.types[start]);
      std::copy_n(&column.bits[begin], end - begin, &to.bits[start]);
    }
  }
  std::erase_if(parts, [](const Chunk& part) { return part.empty(); });
  return parts;
}

/// Takes chunks of any size, in key order, and writes them as blocks of the right size.
class BlockCutter {
 public:
  BlockCutter(SegmentWriter& writer, KeyOrder order, BlockWeights weights, std::span<const SensorId> sensors)
      : writer_(writer), order_(order), weights_(weights), sensors_(sensors) {}

  void add(Chunk chunk) {
    held_weight_ += weight_of(chunk);
    held_.push_back(std::move(chunk));
    if (held_weight_ >= 2 * weights_.most) write(false);
  }
  /// Unless `all`, it keeps the last block back, which the next chunk may fill up.
  void write(bool all) {
    std::vector<Chunk> blocks = cut(merge_chunks(std::exchange(held_, {})));
    held_weight_ = 0;
    if (!all && blocks.size() > 1) {
      held_weight_ = weight_of(blocks.back());
      held_.push_back(std::move(blocks.back()));
      blocks.pop_back();
    }
    for (const Chunk& block : blocks) writer_.add_block(order_, block, sensors_);
  }

 private:
  static size_t weight_of(const Chunk& chunk) {
    size_t weight = chunk.size();
    for (const Column& column : chunk.columns) weight += column.size() + column.strings.size() / kBytesPerWeight;
    return weight;
  }

  [[nodiscard]] std::vector<Chunk> cut(const Chunk& chunk) const {
    Buffer<KeyedRow> rows(chunk.size());
    for (size_t row = 0; row < rows.size(); ++row) rows[row] = {chunk.times[row], chunk.sensors[row], 1, nullptr};
    for (const Column& column : chunk.columns) {
      for (const uint32_t row : column.rows) ++rows[row].weight;
      for (size_t cell = 0; cell < column.size() && !column.strings.empty(); ++cell) {
        rows[column.rows[cell]].weight += column.value(cell).text.size() / kBytesPerWeight;
      }
    }
    return split_chunk(chunk, deal_rows(rows, order_, weights_));
  }

  SegmentWriter& writer_;
  KeyOrder order_;
  BlockWeights weights_;
  std::span<const SensorId> sensors_;
  std::vector<Chunk> held_;
  size_t held_weight_ = 0;
};

}  // namespace

std::vector<Segment> write_merge(Contents& contents, const Snapshot& snapshot, const Merge& merge, MemoryPool& memory,
                                 const std::stop_token& stop, SegmentWriter& writer) {
  Snapshot inputs = snapshot.flushed_only();
  inputs.contents = std::make_shared<TableContents>(
      TableContents{merge.inputs, snapshot.contents->tombstones, snapshot.contents->deletes});
  const Time now = contents.retention_now();
  const ScanMeans means{contents.indexes(), memory};
  const LocalView view(inputs, means, contents.newest(), now);
  const auto sensors = inputs.table->sensors().sorted();
  std::vector<ColumnId> columns = all_columns(*inputs.table);
  columns.resize(view.columns().size());
  const Tombstones expired = view.expired(columns);

  std::vector<Segment> segments;
  for (const TimeRange window : merge.windows) {
    for (const KeyOrder order : kKeyOrders) {
      const BlockWeights weights = BlockWeights::of(order, contents.budget().total_bytes);
      LocalScan scan(inputs, means,
                     {.selection = {*sensors, columns, window}, .order = order, .via = order, .stop = stop}, expired,
                     weights.usual / 3);
      BlockCutter cutter(writer, order, weights, *sensors);
      while (std::optional<TileContent> content = scan.next_content()) {
        if (content->copied) {
          cutter.write(true);
          writer.add_block(order, content->copied->entry,
                           {content->copied->bytes.data(), content->copied->bytes.size()});
        } else {
          cutter.add(std::move(content->step.chunk));
        }
      }
      cutter.write(true);
    }
    if (std::optional<Segment> segment = writer.end_segment()) {
      segment->generation = merge.inputs.back()->generation;
      segment->deletes_applied = snapshot.contents->deletes;
      segment->compacted_at = now;
      segments.push_back(std::move(*segment));
    }
  }
  return segments;
}

}  // namespace weft
