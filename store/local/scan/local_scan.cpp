#include "store/local/scan/local_scan.hpp"

#include "store/local/memtable/block_cuts.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kTilesInMemoryPool = 12;
constexpr size_t kMostTileBytes = 16 * kMiB;
constexpr size_t kMostAheadBytes = 2 * kMiB;
/// Less decoding than this is not worth waking another thread.
constexpr size_t kWorthSharingBytes = 256 * kKiB;
constexpr size_t kMostTilesAhead = 256;
constexpr size_t kLongScanPieces = 16;
constexpr size_t kUnflushedPieceWeight = 64 * kKiB;
/// Each column has a cost in each piece, so very wide rows get larger ones.
constexpr size_t kLeastPieceRows = 64;
constexpr std::string_view kAdvice = "ask for fewer sensors or a shorter time";

}  // namespace

LocalScan::LocalScan(Snapshot snapshot, ScanResources resources, ScanRequest request, Tombstones hidden,
                     size_t copy_from_cells)
    : snapshot_(std::move(snapshot)),
      selection_(std::move(request.selection)),
      hidden_(snapshot_, selection_, std::move(hidden)),
      finder_(snapshot_, selection_, hidden_, resources.indexes),
      reader_(selection_, finder_, hidden_, {std::move(request.filters), request.buckets, copy_from_cells}),
      stop_(request.stop),
      may_split_rows_(request.may_split_rows),
      tile_bytes_(std::min(resources.memory.capacity_bytes() / kTilesInMemoryPool, kMostTileBytes)),
      plan_memory_(resources.memory),
      memory_(resources.memory),
      via_(request.via.value_or(request.order)) {
  if (!selection_.sensors.empty() && !selection_.columns.empty() && !selection_.times.empty()) plan(request);
}

void LocalScan::plan(const ScanRequest& request) {
  const PieceFinder::Route chosen = finder_.choose_route(request, tile_bytes_);
  via_ = chosen.via;
  const KeyOrder order = request.any_order ? via_ : request.order;
  plan_memory_.resize(
      selection_.sensors.size() * 4 * sizeof(SensorId) + chosen.pieces * (sizeof(Piece) + sizeof(Piece*)), kAdvice);
  pieces_.reserve(chosen.pieces);
  for (const auto& segment : snapshot_.contents->segments) {
    finder_.find(*segment, via_, pieces_);
    blocks_ += segment->copies[via_].blocks;
  }
  add_unflushed(order);

  Tile whole{{{0, static_cast<int64_t>(selection_.sensors.size()) - 1}, selection_.times}, {}};
  whole.pieces.reserve(pieces_.size());
  for (const Piece& piece : pieces_) whole.pieces.push_back(&piece);
  // Taken window by window, by_sensor's blocks need no merging.
  const bool by_window = request.any_order && order == KeyOrder::BySensor;
  cutter_.emplace(by_window ? split_by_time(std::move(whole), request.descending) : std::vector{std::move(whole)},
                  order, request.descending, tile_bytes_);
}

void LocalScan::add_unflushed(KeyOrder order) {
  uint64_t generation = snapshot_.generation;
  for (const Snapshot::Unflushed& part : snapshot_.unflushed) {
    ++generation;
    if (!part.memtable) continue;
    Buffer<RowRun>& runs = unflushed_runs_.emplace_back();
    const auto held = part.memtable->hold();
    part.memtable->collect(snapshot_.table(), part.extent, selection_.sensors, selection_.times, runs);
    if (runs.empty()) continue;
    plan_memory_.resize(plan_memory_.bytes() + runs.size() * sizeof(RowRun), kAdvice);
    // A piece that is cut by time has a cost for each sensor, so it should have a row of each.
    const size_t least_rows = std::max(kLeastPieceRows, order == KeyOrder::ByTime ? selection_.sensors.size() : 0);
    const size_t weight =
        std::max(kUnflushedPieceWeight, std::min(least_rows * runs.front().row_weight, tile_bytes_ / kBytesPerWeight));
    for_each_block(runs, order, {weight, weight}, [&](std::span<const RowRun> block) {
      Piece piece{.box = {{block.front().sensor, block.back().sensor}, TimeRange::none()},
                  .generation = generation,
                  .memtable = part.memtable.get(),
                  .runs = runs};
      for (const RowRun& run : block) {
        piece.box.times.extend(run.times);
        piece.decoded_bytes += run.weight() * kBytesPerWeight;
      }
      piece.selected_bytes = piece.decoded_bytes;
      pieces_.push_back(piece);
      ++blocks_;
    });
  }
}

size_t LocalScan::most_bytes(const Tile& tile) const {
  return tile.needs_all_memory ? memory_.capacity_bytes() / 5 * 2 : 3 * tile_bytes_;
}

size_t LocalScan::needed_bytes(const Tile& tile) const {
  // A block is decoded whole before it is trimmed, but its text counts only up to `most`, past which the tile is too
  // large and is cut. Merging several pieces holds both its input and its output, hence twice their size.
  const size_t most = most_bytes(tile);
  size_t block_bytes = 0;
  size_t all_bytes = 0;
  for (const Piece* piece : tile.pieces) {
    const size_t text_bytes = piece->segment != nullptr ? piece->entry.text_bytes : piece->decoded_bytes;
    block_bytes = std::max(block_bytes, piece->decoded_bytes - text_bytes + std::min(text_bytes, most));
    all_bytes += piece->decoded_bytes;
  }
  if (tile.box.is_one_row()) return std::max(block_bytes, 2 * std::min(all_bytes, most));
  return block_bytes + (tile.pieces.size() > 1 ? 2 * std::min(tile.selected_bytes(), most) : 0);
}

void LocalScan::read_otherwise(Tile tile) {
  if (!tile.box.is_one_row()) return cutter_->halve(tile);
  tile.columns = tile.columns.intersection({0, std::ssize(selection_.columns) - 1});
  if (may_split_rows_ && tile.columns.first < tile.columns.last) return cutter_->halve_columns(tile);
  if (tile.needs_all_memory) {
    fail(Fault::TooLarge,
         "a row of sensor {} has more than the {} MiB of text that the memory budget has for one; ask for fewer "
         "columns or for shape=narrow, or raise `memory`",
         in_quotes(snapshot_.catalog.table->sensors().name(selection_.sensors[tile.box.sensors.first])),
         most_bytes(tile) / kMiB);
  }
  tile.needs_all_memory = true;
  cutter_->put_back(std::move(tile));
}

std::unique_ptr<LocalScan::Round> LocalScan::start_round(Reservation memory, bool needed) {
  if (stop_.stop_requested()) fail(Fault::Unavailable, "the query was cancelled");
  std::unique_ptr<Round> round(new Round{std::move(memory)});
  std::vector<Tile>& tiles = round->tiles;
  size_t work_bytes = 0;
  size_t bytes = 0;
  // Of a long scan, often only the first page is wanted, and one tile as a rule holds it.
  const size_t least_tiles = rounds_ == 0 && pieces_.size() >= kLongScanPieces ? 1 : parallel_width();
  while (cutter_ && tiles.size() < kMostTilesAhead && (tiles.size() < least_tiles || work_bytes < ahead_bytes_)) {
    std::optional<Tile> tile = cutter_->next();
    if (!tile) break;
    bytes += needed_bytes(*tile);
    const size_t held_bytes = std::max(bytes, round->memory.bytes());
    if (tiles.empty() && needed) {
      round->memory.resize(held_bytes, kAdvice);
    } else if (bytes > 2 * tile_bytes_ || !round->memory.try_resize(held_bytes)) {
      cutter_->put_back(std::move(*tile));
      break;
    }
    for (const Piece* piece : tile->pieces) work_bytes += piece->decoded_bytes;
    tiles.push_back(std::move(*tile));
  }
  if (tiles.empty()) return nullptr;
  ahead_bytes_ = std::min(std::max(2 * work_bytes, ahead_bytes_), kMostAheadBytes);

  round->contents.resize(tiles.size());
  const auto read = [this, &started = *round](size_t tile) {
    started.contents[tile] = reader_.read(started.tiles[tile], most_bytes(started.tiles[tile]));
  };
  if (work_bytes >= kWorthSharingBytes && (tiles.size() > 1 || !needed)) {
    round->tasks.emplace(tiles.size(), read);
  } else {
    for (size_t tile = 0; tile < tiles.size(); ++tile) read(tile);
  }
  return round;
}

void LocalScan::finish_round(Round& round) {
  if (round.tasks) round.tasks->finish();
  const size_t usable = std::ranges::find(round.contents, true, &TileContent::too_large) - round.contents.begin();
  for (size_t tile = round.tiles.size(); tile-- > usable;) {
    round.contents[tile].too_large ? read_otherwise(std::move(round.tiles[tile]))
                                   : cutter_->put_back(std::move(round.tiles[tile]));
  }
  round.contents.resize(usable);
}

std::optional<TileContent> LocalScan::next_content() {
  while (true) {
    while (current_ && given_ < current_->contents.size()) {
      TileContent& content = current_->contents[given_++];
      if (!content.step.chunk.empty() || !content.step.summaries.empty() || content.copied) return std::move(content);
    }
    // A round hands its memory to the next, so that other queries cannot take it in between.
    Reservation memory = current_ ? std::move(current_->memory) : Reservation(memory_);
    current_.reset();
    current_ = coming_ ? std::move(coming_) : start_round(std::move(memory), true);
    if (!current_) return std::nullopt;
    given_ = 0;
    finish_round(*current_);
    // Many scans are abandoned after their first rows.
    if (++rounds_ > 1) coming_ = start_round(Reservation(memory_), false);
  }
}

std::optional<ScanStep> LocalScan::next() {
  std::optional<TileContent> content = next_content();
  return content ? std::optional(std::move(content->step)) : std::nullopt;
}

ScanCost LocalScan::cost() const {
  const uint64_t read = reader_.blocks_read();
  return {via_, read, blocks_ - std::min(blocks_, read), reader_.bytes_read()};
}

}  // namespace weft
