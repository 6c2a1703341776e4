#include "store/local/scan/tile_reader.hpp"

#include "store/local/scan/summaries.hpp"

namespace weft {
namespace {

constexpr size_t kFewSpans = 64;

std::string_view view_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// Gives the chunk its keys. Returns a flag for each row, 1 if it is in `box`; or none, if no row is.
Buffer<uint8_t> place_rows(BlockKeys& keys, const Places& places, const Box& box, Chunk& chunk) {
  chunk.times = std::move(keys.times);
  chunk.sensors.resize(chunk.size());
  Buffer<uint8_t> keep(chunk.size());
  std::fill_n(keep.data(), keep.size(), 0);
  bool any = false;
  const auto times = chunk.times.begin();
  for (size_t run = 0, start = 0; run < keys.sensors.size(); start += keys.runs.lengths()[run++]) {
    const uint32_t place = places.of(keys.sensors[run]);
    if (!box.sensors.contains(place)) continue;
    auto begin = times + start;
    auto end = begin + keys.runs.lengths()[run];
    if (*begin < box.times.first) begin = std::lower_bound(begin, end, box.times.first);
    if (end[-1] > box.times.last) end = std::upper_bound(begin, end, box.times.last);
    std::fill_n(chunk.sensors.data() + (begin - times), end - begin, place);
    std::memset(keep.data() + (begin - times), 1, end - begin);
    any = any || begin != end;
  }
  if (!any) keep.clear();
  return keep;
}

void release_spare_memory(Chunk& chunk) {
  if (chunk.size() * 2 > chunk.times.capacity()) return;
  chunk = Chunk(chunk);
}

}  // namespace

TileReader::TileReader(const Snapshot& snapshot, const PlacedSelection& selection, const PieceFinder& finder,
                       Tombstones hidden, Shortcuts shortcuts)
    : selection_(selection), finder_(finder), tombstones_(std::move(hidden)), shortcuts_(std::move(shortcuts)) {
  tombstones_.insert(tombstones_.end(), snapshot.contents->tombstones.begin(), snapshot.contents->tombstones.end());
  std::erase_if(tombstones_, [&](const auto& tombstone) { return !tombstone->times.overlaps(selection.times); });
}

std::vector<const Tombstone*> TileReader::tombstones_over(const Piece& piece) const {
  const auto touches = [&](const Tombstone::Span& span) {
    return span.times.overlaps(piece.box.times) && piece.box.sensors.contains(selection_.sensor_places.of(span.sensor));
  };
  std::vector<const Tombstone*> over;
  for (const auto& tombstone : tombstones_) {
    const bool is_reached =
        piece.segment != nullptr ? reaches(*tombstone, *piece.segment) : piece.generation <= tombstone->generation;
    if (!is_reached || !tombstone->times.overlaps(piece.box.times)) continue;
    if (tombstone->spans.empty() || tombstone->spans.size() > kFewSpans ||
        std::ranges::any_of(tombstone->spans, touches)) {
      over.push_back(tombstone.get());
    }
  }
  return over;
}

Buffer<char> TileReader::read_bytes(const Piece& piece, uint64_t offset, size_t size) const {
  expect(offset + size <= piece.entry.size_bytes, "a frame inside its block");
  Buffer<char> bytes(size);
  piece.segment->files->read(piece.copy, piece.entry.offset + offset, bytes);
  bytes_read_ += size;
  return bytes;
}

Chunk TileReader::decode(const Piece& piece, const Box& box) const {
  const Buffer<char> head_bytes = read_bytes(piece, 0, piece.entry.head_bytes);
  const BlockHead head(view_of(head_bytes));
  std::vector<const BlockColumn*> wanted;
  for (const BlockColumn& column : head.columns()) {
    if (selection_.column_places.of(column.id) != Places::kNone) wanted.push_back(&column);
  }
  ++blocks_read_;
  if (wanted.empty()) return {};
  BlockKeys keys = head.decode_keys();
  Chunk chunk;
  const Buffer<uint8_t> keep = place_rows(keys, selection_.sensor_places, box, chunk);
  if (keep.empty()) return {};

  chunk.columns.reserve(wanted.size());
  Buffer<char> frames;
  uint64_t frames_offset = 0;
  for (auto next = wanted.begin(); next != wanted.end(); ++next) {
    const BlockColumn& column = **next;
    if (column.frame_bytes > 0 && column.frame_offset >= frames_offset + frames.size()) {
      uint64_t end = frames_offset = column.frame_offset;  // Frames that touch are read at once.
      for (auto later = next; later != wanted.end() && ((*later)->frame_bytes == 0 || (*later)->frame_offset == end);
           ++later) {
        end += (*later)->frame_bytes;
      }
      frames = read_bytes(piece, piece.entry.head_bytes + frames_offset, end - frames_offset);
    }
    const auto frame = column.frame_bytes == 0
                           ? std::string_view()
                           : view_of(frames).substr(column.frame_offset - frames_offset, column.frame_bytes);
    chunk.columns.push_back(decode_block_column(column, frame, keys.runs));
    chunk.columns.back().id = selection_.column_places.of(column.id);
  }
  std::ranges::sort(chunk.columns, {}, &Column::id);
  chunk.keep_rows(keep);
  return chunk;
}

/// The twin's blocks also give rows that this block's neighbours have, which merging makes one again.
Chunk TileReader::decode_from_twin(const Piece& piece, const Box& box) const {
  const Box needed = piece.box.intersection(box);
  std::vector<Chunk> parts;
  try {
    std::vector<Piece> spares;
    finder_.find_strictly(*piece.segment, twin_of(piece.copy), spares);
    for (const Piece& spare : spares) {
      if (!spare.box.intersection(needed).empty()) release_spare_memory(parts.emplace_back(decode(spare, needed)));
    }
  } catch (const Error& error) {
    piece.segment->files->fail_beyond_repair(error);
  }
  return merge_chunks(std::move(parts));
}

Chunk TileReader::gather(const Piece& piece, const Box& box) const {
  ++blocks_read_;
  Buffer<KeyedRow> some;
  const bool whole = box.sensors.contains(piece.box.sensors) && box.times.contains(piece.box.times);
  if (!whole) {
    std::ranges::copy_if(piece.rows, std::back_inserter(some), [&](const KeyedRow& row) {
      return box.sensors.contains(row.sensor) && box.times.contains(row.time);
    });
  }
  return gather_rows(whole ? piece.rows : some, selection_.column_places, selection_.columns.size());
}

Chunk TileReader::read_piece(const Piece& piece, const Box& box) const {
  Chunk chunk;
  if (piece.segment == nullptr) {
    chunk = gather(piece, box);
  } else {
    try {
      chunk = decode(piece, box);
    } catch (const Error& error) {
      piece.segment->files->report_damage(piece.copy, piece.entry.offset, error);
      chunk = decode_from_twin(piece, box);
    }
  }
  if (const auto tombstones = tombstones_over(piece); !tombstones.empty()) bury(tombstones, selection_, chunk);
  release_spare_memory(chunk);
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
std::vector<Summary> TileReader::summarize(const Piece& piece, const BlockHead& head) const {
  std::vector<Summary> summaries;
  for (const BlockColumn& column : head.columns()) {
    const uint32_t place = selection_.column_places.of(column.id);
    if (place == Places::kNone) continue;
    if (!column.totals || column.totals->has_huge_floats()) return {};  // A head does not hold `huge_sum`.
    summaries.push_back({static_cast<uint32_t>(piece.box.sensors.first), place, piece.box.times.first, *column.totals});
  }
  std::ranges::sort(summaries, {}, &Summary::column);
  return summaries;
}

CopiedBlock TileReader::copy(const Piece& piece) const {
  CopiedBlock block{piece.entry, read_bytes(piece, 0, piece.entry.size_bytes)};
  ByteReader in(view_of(block.bytes));
  const BlockHead head(in.raw(piece.entry.head_bytes));
  for (const BlockColumn& column : head.columns()) {
    if (column.frame_bytes > 0) ByteReader::unseal(in.raw(column.frame_bytes));
  }
  return block;
}

std::optional<TileContent> TileReader::take_shortcut(const Piece& piece, const Box& box) const {
  const auto is_intact = [&] {
    return box.sensors.contains(piece.box.sensors) && box.times.contains(piece.box.times) &&
           tombstones_over(piece).empty();
  };
  if (piece.entry.cells >= shortcuts_.copy_from_cells && piece.segment->compacted_at != kMinTime &&
      !piece.segment->files->damaged && is_intact()) {
    return TileContent{.copied = copy(piece)};
  }
  const bool may_summarize = shortcuts_.bucket_of && shortcuts_.filters.empty() && piece.entry.sensors == 1 &&
                             shortcuts_.bucket_of(piece.box.times.first).contains(piece.box.times) && is_intact();
  if (!may_summarize && shortcuts_.filters.empty()) return std::nullopt;

  const Buffer<char> head_bytes = read_bytes(piece, 0, piece.entry.head_bytes);
  const BlockHead head(view_of(head_bytes));
  if (fails_filters(head)) return TileContent{};
  std::vector<Summary> summaries = may_summarize ? summarize(piece, head) : std::vector<Summary>{};
  if (summaries.empty()) return std::nullopt;
  return TileContent{.step = {{}, std::move(summaries)}};
}

TileContent TileReader::read(const Tile& tile, size_t most_bytes) const {
  if (const Piece& only = *tile.pieces.front(); tile.pieces.size() == 1 && only.segment != nullptr) {
    try {
      if (auto content = take_shortcut(only, tile.box)) return std::move(*content);
    } catch (const Error& error) {
      if (error.fault() != Fault::Corrupt) throw;
      only.segment->files->report_damage(only.copy, only.entry.offset, error);
    }
  }
  std::vector<const Piece*> pieces = tile.pieces;
  std::ranges::sort(pieces, {}, &Piece::generation);
  const bool can_halve = tile.box.sensors.first < tile.box.sensors.last || tile.box.times.first < tile.box.times.last;
  std::vector<Chunk> chunks;
  size_t bytes = 0;
  for (const Piece* piece : pieces) {
    if (bytes > most_bytes && can_halve) return {.too_large = true};
    bytes += chunks.emplace_back(read_piece(*piece, tile.box)).size_bytes();
  }
  Chunk chunk = merge_chunks(std::move(chunks));
  if (shortcuts_.bucket_of && shortcuts_.filters.empty()) {
    if (auto summaries = summarize_rows(chunk, shortcuts_.bucket_of); !summaries.empty())
      return {.step = {{}, std::move(summaries)}};
  }
  chunk.drop_empty_rows();
  return {.step = {std::move(chunk), {}}};
}

}  // namespace weft
