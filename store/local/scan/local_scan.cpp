#include "store/local/scan/local_scan.hpp"

#include "store/local/memtable/block_cuts.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kTilesInMemoryPool = 12;
constexpr size_t kMostTileBytes = 16 * kMiB;
/// A tile's size is a guess, so it is given up only once it holds this many times the usual.
constexpr size_t kTileOverrun = 3;
/// Further tiles join a group while all of it needs no more memory than this many usual ones.
constexpr size_t kTilesOfMemoryPerGroup = 2;
constexpr size_t kMostAheadBytes = 2 * kMiB;
/// Less decoding than this is not worth waking another thread.
constexpr size_t kWorthSharingBytes = 256 * kKiB;
constexpr size_t kMostTilesAhead = 256;
constexpr size_t kLongScanBlocks = 16;
constexpr size_t kUnflushedBlockWeight = 64 * kKiB;
/// Each column has a cost in each block, so very wide rows get larger ones.
constexpr size_t kLeastBlockRows = 64;
/// For the selection and its index.
constexpr size_t kPlanBytesPerSensor = 4 * sizeof(SensorId);
constexpr std::string_view kAdvice = "ask for fewer sensors or a shorter time";

/// Under half of the pool, since merging a row holds it twice.
size_t largest_row_bytes(const MemoryPool& pool) { return pool.capacity_bytes() / 5 * 2; }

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
  const BlockFinder::Route chosen = finder_.choose_route(request, tile_bytes_);
  via_ = chosen.via;
  const KeyOrder order = request.any_order ? via_ : request.order;
  plan_memory_.resize(
      selection_.sensors.size() * kPlanBytesPerSensor + chosen.blocks * (sizeof(ScanBlock) + sizeof(ScanBlock*)),
      kAdvice);
  blocks_.reserve(chosen.blocks);
  for (const auto& segment : snapshot_.contents->segments) {
    finder_.find(*segment, via_, blocks_);
    total_blocks_ += segment->copies[via_].blocks;
  }
  add_unflushed(order);

  Tile whole{{{0, static_cast<int64_t>(selection_.sensors.size()) - 1}, selection_.times}, {}};
  whole.blocks.reserve(blocks_.size());
  for (const ScanBlock& block : blocks_) whole.blocks.push_back(&block);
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
    // A block that is cut by time has a cost for each sensor, so it should have a row of each.
    const size_t least_rows = std::max(kLeastBlockRows, order == KeyOrder::ByTime ? selection_.sensors.size() : 0);
    const size_t weight =
        std::max(kUnflushedBlockWeight, std::min(least_rows * runs.front().row_weight, tile_bytes_ / kBytesPerWeight));
    for_each_block(runs, order, {weight, weight}, [&](std::span<const RowRun> block_runs) {
      ScanBlock block{.box = {{block_runs.front().sensor, block_runs.back().sensor}, TimeRange::none()},
                      .generation = generation,
                      .memtable = part.memtable.get(),
                      .runs = runs};
      for (const RowRun& run : block_runs) {
        block.box.times.extend(run.times);
        block.decoded_bytes += run.weight() * kBytesPerWeight;
      }
      block.selected_bytes = block.decoded_bytes;
      blocks_.push_back(block);
      ++total_blocks_;
    });
  }
}

size_t LocalScan::most_bytes(const Tile& tile) const {
  return tile.is_oversized_row ? largest_row_bytes(memory_) : kTileOverrun * tile_bytes_;
}

size_t LocalScan::needed_bytes(const Tile& tile) const {
  // A block is decoded whole before it is trimmed, but its text counts only up to `most`, past which the tile is too
  // large and is cut. Merging several blocks holds both its input and its output, hence twice their size.
  const size_t most = most_bytes(tile);
  size_t block_bytes = 0;
  size_t all_bytes = 0;
  for (const ScanBlock* block : tile.blocks) {
    const size_t text_bytes = block->segment != nullptr ? block->entry.text_bytes : block->decoded_bytes;
    block_bytes = std::max(block_bytes, block->decoded_bytes - text_bytes + std::min(text_bytes, most));
    all_bytes += block->decoded_bytes;
  }
  if (tile.box.is_one_row()) return std::max(block_bytes, 2 * std::min(all_bytes, most));
  return block_bytes + (tile.blocks.size() > 1 ? 2 * std::min(tile.selected_bytes(), most) : 0);
}

void LocalScan::retry_oversized(Tile tile) {
  if (!tile.box.is_one_row()) return cutter_->halve(tile);
  tile.columns = tile.columns.intersection({0, std::ssize(selection_.columns) - 1});
  if (may_split_rows_ && tile.columns.first < tile.columns.last) return cutter_->halve_columns(tile);
  if (tile.is_oversized_row) {
    fail(Fault::TooLarge,
         "a row of sensor {} has more than the {} MiB of text that the memory budget has for one; ask for fewer "
         "columns or for shape=narrow, or raise `memory`",
         in_quotes(snapshot_.catalog.table->sensors().name(selection_.sensors[tile.box.sensors.first])),
         most_bytes(tile) / kMiB);
  }
  tile.is_oversized_row = true;
  cutter_->put_back(std::move(tile));
}

std::unique_ptr<LocalScan::TileGroup> LocalScan::start_group(Reservation memory, bool is_awaited) {
  if (stop_.stop_requested()) fail(Fault::Unavailable, "the query was cancelled");
  std::unique_ptr<TileGroup> group(new TileGroup{std::move(memory)});
  std::vector<Tile>& tiles = group->tiles;
  size_t work_bytes = 0;
  size_t bytes = 0;
  // Of a long scan, often only the first page is wanted, and one tile as a rule holds it.
  const size_t least_tiles = groups_read_ == 0 && blocks_.size() >= kLongScanBlocks ? 1 : parallel_width();
  while (cutter_ && tiles.size() < kMostTilesAhead && (tiles.size() < least_tiles || work_bytes < ahead_bytes_)) {
    std::optional<Tile> tile = cutter_->next();
    if (!tile) break;
    bytes += needed_bytes(*tile);
    const size_t held_bytes = std::max(bytes, group->memory.bytes());
    if (tiles.empty() && is_awaited) {
      group->memory.resize(held_bytes, kAdvice);
    } else if (bytes > kTilesOfMemoryPerGroup * tile_bytes_ || !group->memory.try_resize(held_bytes)) {
      cutter_->put_back(std::move(*tile));
      break;
    }
    for (const ScanBlock* block : tile->blocks) work_bytes += block->decoded_bytes;
    tiles.push_back(std::move(*tile));
  }
  if (tiles.empty()) return nullptr;
  ahead_bytes_ = std::min(std::max(2 * work_bytes, ahead_bytes_), kMostAheadBytes);

  group->contents.resize(tiles.size());
  const auto read = [this, &started = *group](size_t tile) {
    started.contents[tile] = reader_.read(started.tiles[tile], most_bytes(started.tiles[tile]));
  };
  if (work_bytes >= kWorthSharingBytes && (tiles.size() > 1 || !is_awaited)) {
    group->tasks.emplace(tiles.size(), read);
  } else {
    for (size_t tile = 0; tile < tiles.size(); ++tile) read(tile);
  }
  return group;
}

void LocalScan::finish_group(TileGroup& group) {
  if (group.tasks) group.tasks->finish();
  const size_t usable = std::ranges::find(group.contents, true, &TileContent::too_large) - group.contents.begin();
  for (size_t tile = group.tiles.size(); tile-- > usable;) {
    group.contents[tile].too_large ? retry_oversized(std::move(group.tiles[tile]))
                                   : cutter_->put_back(std::move(group.tiles[tile]));
  }
  group.contents.resize(usable);
}

std::optional<TileContent> LocalScan::next_content() {
  while (true) {
    while (current_ && contents_given_ < current_->contents.size()) {
      TileContent& content = current_->contents[contents_given_++];
      if (!content.step.chunk.empty() || !content.step.summaries.empty() || content.copied) return std::move(content);
    }
    // A group hands its memory to the next, so that other queries cannot take it in between.
    Reservation memory = current_ ? std::move(current_->memory) : Reservation(memory_);
    current_.reset();
    current_ = read_ahead_ ? std::move(read_ahead_) : start_group(std::move(memory), true);
    if (!current_) return std::nullopt;
    contents_given_ = 0;
    finish_group(*current_);
    // Many scans are abandoned after their first rows.
    if (++groups_read_ > 1) read_ahead_ = start_group(Reservation(memory_), false);
  }
}

std::optional<ScanStep> LocalScan::next() {
  std::optional<TileContent> content = next_content();
  return content ? std::optional(std::move(content->step)) : std::nullopt;
}

ScanCost LocalScan::cost() const {
  const uint64_t read = reader_.blocks_read();
  return {via_, read, total_blocks_ - std::min(total_blocks_, read), reader_.bytes_read()};
}

}  // namespace weft
