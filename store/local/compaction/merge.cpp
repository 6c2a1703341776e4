#include "store/local/compaction/merge.hpp"

#include <numeric>

#include "store/local/memtable/block_cuts.hpp"
#include "store/local/scan/local_scan.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

std::vector<Chunk> split_chunk(const Chunk& chunk, std::span<const uint32_t> block_of_row, size_t blocks) {
  std::vector<Chunk> parts(blocks);
  Buffer<uint32_t> new_row(chunk.size());
  Buffer<uint32_t> stretch_end(chunk.size());
  for (size_t begin = 0, end = 0; begin < chunk.size(); begin = end) {
    while (end < chunk.size() && block_of_row[end] == block_of_row[begin]) ++end;
    Chunk& part = parts[block_of_row[begin]];
    std::iota(new_row.begin() + begin, new_row.begin() + end, static_cast<uint32_t>(part.size()));
    std::fill(stretch_end.begin() + begin, stretch_end.begin() + end, end);
    part.sensors.insert(part.sensors.end(), chunk.sensors.begin() + begin, chunk.sensors.begin() + end);
    part.times.insert(part.times.end(), chunk.times.begin() + begin, chunk.times.begin() + end);
  }
  struct Stretch {
    uint32_t block;
    size_t begin;
    size_t end;
  };
  std::vector<Stretch> stretches;  // Neighbouring rows mostly share a block.
  std::vector<size_t> cells(blocks);
  std::vector<size_t> filled(blocks);
  for (const Column& column : chunk.columns) {
    stretches.clear();
    for (size_t begin = 0, end = 0; begin < column.size(); begin = end) {
      const uint32_t row = column.rows[begin];
      end = end_of_rows(column.rows, begin, stretch_end[row]);
      stretches.push_back({block_of_row[row], begin, end});
      cells[block_of_row[row]] += end - begin;
    }
    for (const auto [block, begin, end] : stretches) {
      if (cells[block] > 0) parts[block].columns.emplace_back(Column{.position = column.position}).resize(cells[block]);
      Column& to = parts[block].columns.back();
      const size_t start = cells[block] > 0 ? 0 : filled[block];
      cells[block] = 0;
      filled[block] = start + end - begin;
      const uint32_t shift = column.rows[begin] - new_row[column.rows[begin]];
      std::transform(column.rows.begin() + begin, column.rows.begin() + end, &to.rows[start],
                     [=](uint32_t row) { return row - shift; });
      std::copy_n(&column.types[begin], end - begin, &to.types[start]);
      std::copy_n(&column.bits[begin], end - begin, &to.bits[start]);
      for (size_t cell = start; cell < filled[block] && !column.strings.empty(); ++cell) {
        if (to.types[cell] == ValueType::String)
          to.bits[cell] = store_text(to.strings, stored_text(column.strings, to.bits[cell]));
      }
    }
  }
  return parts;
}

/// Takes chunks of any size, in key order, and writes them as blocks of the right size.
class BlockCutter {
 public:
  BlockCutter(SegmentWriter& writer, KeyOrder file, KeyOrder order, size_t budget_bytes, ChunkIds ids)
      : writer_(writer), file_(file), order_(order), budget_bytes_(budget_bytes), ids_(ids) {}

  void add(Chunk chunk) {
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
    if (held_weight_ >= weights_.usual * 3 / 4) write();
  }
  void write() {
    const Chunk chunk = merge_chunks(std::exchange(held_, {}));
    if (std::exchange(held_weight_, 0) > weights_.usual * 3 / 2) {
      for (const Chunk& block : cut(chunk)) writer_.add_block(file_, block, ids_);
    } else if (!chunk.empty()) {
      writer_.add_block(file_, chunk, ids_);
    }
  }

 private:
  static size_t weight_of(const Chunk& chunk) {
    size_t weight = chunk.size();
    for (const Column& column : chunk.columns) weight += column.size() + column.strings.size() / kBytesPerWeight;
    return weight;
  }

  [[nodiscard]] std::vector<Chunk> cut(const Chunk& chunk) const {
    std::vector<uint32_t> weights(chunk.size(), 1);
    for (const Column& column : chunk.columns) {
      for (const uint32_t row : column.rows) ++weights[row];
      for (size_t cell = 0; cell < column.size() && !column.strings.empty(); ++cell) {
        weights[column.rows[cell]] += column.value(cell).text.size() / kBytesPerWeight;
      }
    }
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

  SegmentWriter& writer_;
  KeyOrder file_;
  KeyOrder order_;
  size_t budget_bytes_;
  BlockWeights weights_{};
  ChunkIds ids_;
  std::vector<Chunk> held_;
  size_t held_weight_ = 0;
};

}  // namespace

std::vector<Segment> write_merge(const Snapshot& inputs, std::span<const TimeRange> windows, const ViewMaker& views,
                                 size_t budget_bytes, const std::stop_token& stop, SegmentWriter& writer) {
  const std::shared_ptr<const LocalView> view = views(inputs);
  const auto sensors = inputs.catalog.table->sensors().sorted();
  const Segment& newest = *inputs.contents->segments.back();
  const bool of_summaries = newest.holds_summaries();
  std::vector<ColumnId> columns = inputs.catalog.table->columns().ids();
  if (of_summaries) columns = field_ids(columns, all_summary_fields());
  const Tombstones expired = (of_summaries ? expired_summaries : expired_cells)(*view, view->settings(), columns);

  std::vector<Segment> segments;
  for (const TimeRange window : windows) {
    if (!of_summaries) writer.summarize_next();
    for (const KeyOrder file : kKeyOrders) {
      const KeyOrder order = newest.order_in(file);
      const BlockWeights weights = BlockWeights::of(order, sensors->size(), columns.size(), budget_bytes);
      LocalScan scan(
          of_summaries ? inputs.lasting_summaries() : inputs, views.resources,
          {.selection = {*sensors, columns, window}, .order = order, .may_split_rows = true, .via = file, .stop = stop},
          expired, weights.usual / 3);
      BlockCutter cutter(writer, file, order, budget_bytes, {*sensors, columns});
      while (std::optional<TileContent> content = scan.next_content()) {
        if (content->copied) {
          cutter.write();
          writer.add_block(file, content->copied->entry,
                           {content->copied->bytes.data(), content->copied->bytes.size()});
        } else {
          cutter.add(std::move(content->step.chunk));
        }
      }
      cutter.write();
    }
    if (std::optional<Segment> segment = writer.end_segment(newest.summary_width)) {
      segment->generation = newest.generation;
      segment->deletes_applied = inputs.contents->deletes;
      segment->compacted_at = view->now();
      segments.push_back(std::move(*segment));
    }
  }
  return segments;
}

}  // namespace weft
