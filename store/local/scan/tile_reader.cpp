#include "store/local/scan/tile_reader.hpp"

#include "store/local/memtable/gather.hpp"
#include "store/local/scan/summaries.hpp"
#include "store/model/limits.hpp"
#include "store/view/edges.hpp"

namespace weft {
namespace {

constexpr size_t kMostReadBytes = kMiB;
/// Larger blocks are cut anew, not copied.
constexpr size_t kMostCopiedBytes = 2 * kMiB;

std::string_view view_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// Neighbouring rows of a block.
struct RowRange {
  uint32_t begin;
  uint32_t end;
};

/// Gives the chunk the keys that are in `box`, and returns their rows in the block.
std::vector<RowRange> take_keys(BlockKeys& keys, const Positions<SensorId>& positions, const Box& box, Chunk& chunk) {
  std::vector<RowRange> ranges;
  chunk.sensors.reserve(keys.times.size());
  Time* const times = keys.times.data();
  for (size_t run = 0, start = 0; run < keys.sensors.size(); start += keys.runs.lengths()[run++]) {
    const uint32_t position = positions.of(keys.sensors[run]);
    if (!box.sensors.contains(position)) continue;
    Time* begin = times + start;
    Time* end = begin + keys.runs.lengths()[run];
    if (*begin < box.times.first) begin = std::lower_bound(begin, end, box.times.first);
    if (end[-1] > box.times.last) end = std::upper_bound(begin, end, box.times.last);
    if (begin == end) continue;
    const size_t taken = chunk.sensors.size();
    chunk.sensors.resize(taken + (end - begin));
    std::fill_n(&chunk.sensors[taken], end - begin, position);
    if (ranges.empty() || ranges.back().end != begin - times) ranges.push_back({static_cast<uint32_t>(begin - times)});
    ranges.back().end = end - times;
  }
  if (chunk.sensors.size() == keys.times.size()) {
    chunk.times = std::move(keys.times);
    return ranges;
  }
  chunk.sensors.shrink_to_fit();
  chunk.times.resize(chunk.sensors.size());
  Time* next = chunk.times.data();
  for (const auto [begin, end] : ranges) next = std::copy(times + begin, times + end, next);
  return ranges;
}

/// The cells in `ranges`, which have `rows` in all, with those rows numbered anew.
Column take_cells(Column column, std::span<const RowRange> ranges, size_t rows) {
  Column taken{.strings = std::move(column.strings)};
  taken.resize(std::min(rows, column.size()));
  const uint32_t* const from_rows = column.rows.data();
  const ValueType* const from_types = column.types.data();
  const uint64_t* const from_bits = column.bits.data();
  uint32_t* const to_rows = taken.rows.data();
  ValueType* const to_types = taken.types.data();
  uint64_t* const to_bits = taken.bits.data();
  const size_t cells = column.size();
  const bool has_no_gaps = from_rows[cells - 1] == cells - 1;
  size_t count = 0;
  uint32_t new_begin = 0;
  for (size_t range = 0, cell = 0; range < ranges.size() && cell < cells; ++range) {
    const auto [begin, end] = ranges[range];
    cell = has_no_gaps ? begin : end_of_rows(column.rows, cell, begin);
    for (; cell < cells && from_rows[cell] < end; ++cell, ++count) {
      to_rows[count] = from_rows[cell] - begin + new_begin;
      to_types[count] = from_types[cell];
      to_bits[count] = from_bits[cell];
    }
    new_begin += end - begin;
  }
  taken.resize(count);
  return taken;
}

void release_spare_memory(Chunk& chunk) {
  if (chunk.size() * 2 > chunk.times.capacity()) return;
  chunk = Chunk(chunk);
}

/// Frees the text that no cell uses, and returns the size of the rest.
size_t trim_text(Column& column) {
  std::string heap;
  boost::unordered_flat_map<uint64_t, uint64_t> moved;  // Equal strings of a block share their bytes.
  for (size_t cell = 0; cell < column.size() && !column.strings.empty(); ++cell) {
    if (column.types[cell] != ValueType::String) continue;
    const uint64_t bits = column.bits[cell];
    const auto [entry, is_new] = moved.try_emplace(bits);
    if (is_new) entry->second = store_text(heap, stored_text(column.strings, bits));
    column.bits[cell] = entry->second;
  }
  column.strings.swap(heap);
  return column.strings.size();
}

}  // namespace

Buffer<char> TileReader::read_bytes(const ScanBlock& block, uint64_t offset, size_t size) const {
  expect(offset + size <= block.entry.size_bytes, "a frame inside its block");
  Buffer<char> bytes(size);
  block.segment->files->read(block.copy, block.entry.offset + offset, bytes);
  bytes_read_ += size;
  return bytes;
}

std::optional<Chunk> TileReader::decode(const ScanBlock& block, const Wanted& wanted) const {
  const Buffer<char> head_bytes = read_bytes(block, 0, block.entry.head_bytes);
  const BlockHead head(view_of(head_bytes));
  std::vector<const BlockColumn*> columns;
  for (const BlockColumn& column : head.columns()) {
    const uint32_t position = selection_.column_positions.of(column.id);
    if (position != kNoPosition && wanted.columns.contains(position)) columns.push_back(&column);
  }
  ++blocks_read_;
  if (columns.empty()) return Chunk{};
  BlockKeys keys = head.decode_keys();
  Chunk chunk;
  const std::vector<RowRange> ranges = take_keys(keys, selection_.sensor_positions, wanted.box, chunk);
  if (ranges.empty()) return Chunk{};

  chunk.columns.reserve(columns.size());
  const bool has_much_text = block.entry.text_bytes > wanted.most_bytes / 2;
  size_t kept_text_bytes = 0;
  Buffer<char> frames;
  uint64_t frames_offset = 0;
  for (auto next = columns.begin(); next != columns.end(); ++next) {
    const BlockColumn& column = **next;
    if (column.frame_bytes > 0 && column.frame_offset >= frames_offset + frames.size()) {
      uint64_t end = frames_offset = column.frame_offset;  // Frames that touch are read at once.
      for (auto later = next; later != columns.end() && end - frames_offset < kMostReadBytes &&
                              ((*later)->frame_bytes == 0 || (*later)->frame_offset == end);
           ++later) {
        end += (*later)->frame_bytes;
      }
      frames = read_bytes(block, block.entry.head_bytes + frames_offset, end - frames_offset);
    }
    const auto frame = column.frame_bytes == 0
                           ? std::string_view()
                           : view_of(frames).substr(column.frame_offset - frames_offset, column.frame_bytes);
    Column decoded = decode_block_column(column, frame, keys.runs);
    // Trimmed at once, each column is decoded into the same memory, which stays in the processor's cache.
    if (chunk.size() < keys.runs.rows()) decoded = take_cells(std::move(decoded), ranges, chunk.size());
    if (decoded.size() == 0) continue;
    decoded.position = selection_.column_positions.of(column.id);
    if (has_much_text) kept_text_bytes += trim_text(decoded);
    if (kept_text_bytes > wanted.most_bytes) return std::nullopt;
    chunk.columns.push_back(std::move(decoded));
  }
  std::ranges::sort(chunk.columns, {}, &Column::position);
  return chunk;
}

/// The twin's blocks also give rows that this block's neighbours have, which merging makes one again.
std::optional<Chunk> TileReader::decode_from_twin(const ScanBlock& block, Wanted wanted, const Error& error) const {
  const Segment& segment = *block.segment;
  wanted.box = block.box.intersection(wanted.box);
  const auto fail_unless_hidden = [&](const Box& lost, const Error& twin_error) {
    if (!hidden_.covers(segment, lost)) segment.fail_unreadable(lost.times, error, twin_error);
  };
  std::vector<ScanBlock> spares;
  try {
    finder_.find_without_twin(segment, twin_of(block.copy), spares);
  } catch (const Error& twin_error) {
    fail_unless_hidden(wanted.box, twin_error);
  }
  std::vector<Chunk> parts;
  for (const ScanBlock& spare : spares) {
    if (spare.box.intersection(wanted.box).empty()) continue;
    try {
      std::optional<Chunk> part = decode(spare, wanted);
      if (!part) return std::nullopt;
      parts.push_back(std::move(*part));
      wanted.most_bytes -= std::min(wanted.most_bytes, text_bytes_of(parts.back()));
    } catch (const Error& twin_error) {
      fail_unless_hidden(spare.box.intersection(wanted.box), twin_error);
    }
  }
  return merge_chunks(std::move(parts));
}

std::optional<Chunk> TileReader::gather(const ScanBlock& block, const Wanted& wanted) const {
  ++blocks_read_;
  const auto held = block.memtable->hold();
  Buffer<RowRun> room;
  const std::span<const RowRun> runs = clip_runs(block.runs, block.box.intersection(wanted.box), room);
  Chunk chunk = gather_runs(runs, selection_.column_positions, selection_.columns.size());
  std::erase_if(chunk.columns, [&](const Column& column) { return !wanted.columns.contains(column.position); });
  if (text_bytes_of(chunk) > wanted.most_bytes) return std::nullopt;
  return chunk;
}

std::optional<Chunk> TileReader::read_block(const ScanBlock& block, const Wanted& wanted) const {
  std::optional<Chunk> chunk;
  if (block.segment == nullptr) {
    chunk = gather(block, wanted);
  } else {
    try {
      chunk = decode(block, wanted);
    } catch (const Error& error) {
      block.segment->files->report_failure(block.copy, block.entry.offset, error);
      chunk = decode_from_twin(block, wanted, error);
    }
  }
  if (!chunk) return std::nullopt;
  if (const auto tombstones = hidden_.over(block); !tombstones.empty())
    apply_tombstones(tombstones, selection_, *chunk);
  release_spare_memory(*chunk);
  return chunk;
}

bool TileReader::fails_filters(const BlockHead& head) const {
  return std::ranges::any_of(shortcuts_.filters, [&](const Filter& filter) {
    const auto column = std::ranges::find(head.columns(), selection_.columns[filter.column], &BlockColumn::id);
    if (column == head.columns().end()) return true;
    const std::optional<Totals>& totals = column->totals;
    return totals && totals->numbers == totals->count && !filter.may_pass(totals->min, totals->max);
  });
}

/// Empty unless the head has the totals of every selected column that the block has.
std::vector<Summary> TileReader::summarize(const ScanBlock& block, const BlockHead& head) const {
  std::vector<Summary> summaries;
  for (const BlockColumn& column : head.columns()) {
    const uint32_t position = selection_.column_positions.of(column.id);
    if (position == kNoPosition) continue;
    if (!column.totals || column.totals->has_huge_floats()) return {};  // A head does not hold `huge_sum`.
    summaries.push_back(
        {static_cast<uint32_t>(block.box.sensors.first), position, block.box.times.first, *column.totals});
  }
  std::ranges::sort(summaries, {}, &Summary::column);
  return summaries;
}

CopiedBlock TileReader::copy(const ScanBlock& block) const {
  CopiedBlock copied{block.entry, read_bytes(block, 0, block.entry.size_bytes)};
  ByteReader in(view_of(copied.bytes));
  const BlockHead head(in.raw(block.entry.head_bytes));
  for (const BlockColumn& column : head.columns()) {
    if (column.frame_bytes > 0) ByteReader::verified(in.raw(column.frame_bytes));
  }
  return copied;
}

std::optional<TileContent> TileReader::take_shortcut(const ScanBlock& block, const Box& box) const {
  const auto is_intact = [&] {
    return box.sensors.contains(block.box.sensors) && box.times.contains(block.box.times) &&
           hidden_.over(block).empty();
  };
  if (block.entry.cells >= shortcuts_.copy_from_cells && block.entry.size_bytes <= kMostCopiedBytes &&
      block.segment->compacted_at != kMinTime && !block.segment->files->needs_repair() && is_intact()) {
    return TileContent{.copied = copy(block)};
  }
  const bool may_summarize = shortcuts_.buckets != nullptr && shortcuts_.filters.empty() && block.entry.sensors == 1 &&
                             shortcuts_.buckets->of(block.box.times.first).contains(block.box.times) && is_intact();
  if (!may_summarize && shortcuts_.filters.empty()) return std::nullopt;

  const Buffer<char> head_bytes = read_bytes(block, 0, block.entry.head_bytes);
  const BlockHead head(view_of(head_bytes));
  if (fails_filters(head)) return TileContent{};
  std::vector<Summary> summaries = may_summarize ? summarize(block, head) : std::vector<Summary>{};
  if (summaries.empty()) return std::nullopt;
  return TileContent{.step = {{}, std::move(summaries)}};
}

TileContent TileReader::read(const Tile& tile, size_t most_bytes) const {
  if (const ScanBlock& only = *tile.blocks.front();
      tile.blocks.size() == 1 && only.segment != nullptr && tile.columns == PositionRange{}) {
    try {
      if (auto content = take_shortcut(only, tile.box)) return std::move(*content);
    } catch (const Error& error) {
      only.segment->files->report_failure(only.copy, only.entry.offset, error);
    }
  }
  std::vector<const ScanBlock*> blocks = tile.blocks;
  std::ranges::sort(blocks, {}, &ScanBlock::generation);
  std::vector<Chunk> chunks;
  size_t bytes = 0;
  for (const ScanBlock* block : blocks) {
    if (bytes > most_bytes && !tile.box.is_one_row()) return {.too_large = true};
    std::optional<Chunk> part = read_block(*block, {tile.box, tile.columns, most_bytes});
    if (!part) return {.too_large = true};
    bytes += chunks.emplace_back(std::move(*part)).size_bytes();
    if (bytes <= most_bytes || !tile.box.is_one_row()) continue;
    // Most of it may be cells that later ones replace.
    Chunk row = merge_chunks(std::exchange(chunks, {}));
    for (Column& column : row.columns) trim_text(column);
    if (text_bytes_of(row) > most_bytes) return {.too_large = true};
    bytes = chunks.emplace_back(std::move(row)).size_bytes();
  }
  Chunk chunk = merge_chunks(std::move(chunks));
  if (shortcuts_.buckets != nullptr && shortcuts_.filters.empty()) {
    if (auto summaries = summarize_rows(chunk, *shortcuts_.buckets); !summaries.empty())
      return {.step = {{}, std::move(summaries)}};
  }
  chunk.drop_empty_rows();
  return {.step = {std::move(chunk), {}}};
}

}  // namespace weft
