#include "store/local/scan/tiles.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// Blocks that cross a tile's edge are decoded twice, so a tile aims to be this many times their size.
constexpr size_t kSizeOverCrossing = 4;

}  // namespace

size_t Tile::selected_bytes() const {
  double bytes = 0;
  for (const ScanBlock* block : blocks) bytes += block->selected_bytes * block->box.share_in(box);
  return static_cast<size_t>(bytes);
}

Tile Tile::slice(KeyOrder axis, CutRange range) const {
  const Box within = box.intersection(Box::across(axis, range));
  Tile part{{PositionRange::none(), TimeRange::none()}, {}};
  for (const ScanBlock* block : blocks) {
    const Box covered = block->box.intersection(within);
    if (covered.empty()) continue;
    part.blocks.push_back(block);
    part.box.sensors.extend(covered.sensors);
    part.box.times.extend(covered.times);
  }
  return part;
}

TileCutter::Sweep::Sweep(Tile whole, KeyOrder axis, bool descending, size_t most_bytes)
    : axis_(axis),
      descending_(descending),
      most_bytes_(most_bytes),
      open_{whole.box, {}},
      waiting_(std::move(whole.blocks)) {
  std::ranges::sort(waiting_, std::greater(), [this](const ScanBlock* block) { return reach(*block).first; });
}

CutRange TileCutter::Sweep::reach(const ScanBlock& block) const {
  return mirrored(block.box.along(axis_).intersection(open_.box.along(axis_)));
}

std::optional<Tile> TileCutter::Sweep::next() {
  if (open_.blocks.empty()) {
    if (waiting_.empty()) return std::nullopt;
    position_ = reach(*waiting_.back()).first;
  }
  const auto next_start = [this] { return reach(*waiting_.back()).first; };
  const auto meet_next = [this] {
    open_.blocks.push_back(waiting_.back());
    waiting_.pop_back();
  };
  while (!waiting_.empty() && next_start() <= position_) meet_next();

  CutRange range{position_, position_};
  size_t bytes = 0;
  for (const ScanBlock* block : open_.blocks) {
    range.last = std::max(range.last, reach(*block).last);
    bytes += block->selected_bytes;
  }
  // The tile takes in the blocks that overlap it. Once it is large enough, it ends just before the next one starts.
  const size_t wanted_bytes = std::min(most_bytes_, bytes * kSizeOverCrossing);
  for (int64_t last_start = position_; !waiting_.empty() && next_start() <= range.last; meet_next()) {
    if (bytes >= wanted_bytes && next_start() > last_start) {
      range.last = next_start() - 1;
      break;
    }
    last_start = next_start();
    range.last = std::max(range.last, reach(*waiting_.back()).last);
    bytes += waiting_.back()->selected_bytes;
  }
  Tile tile = open_.slice(axis_, mirrored(range));
  while (range.first < range.last && tile.selected_bytes() > most_bytes_) {
    range.last = std::midpoint(range.first, range.last);
    tile = tile.slice(axis_, mirrored(range));
  }

  std::erase_if(open_.blocks, [&](const ScanBlock* block) { return reach(*block).last <= range.last; });
  position_ = shifted(range.last, 1);
  return tile;
}

std::vector<Tile> split_by_time(Tile whole, bool descending) {
  std::ranges::sort(whole.blocks, {}, [](const ScanBlock* block) { return block->box.times.first; });
  std::vector<Tile> parts;
  Time reached = kMinTime;
  for (const ScanBlock* block : whole.blocks) {
    if (parts.empty() || block->box.times.first > reached) parts.push_back({whole.box, {}});
    parts.back().blocks.push_back(block);
    reached = std::max(reached, block->box.times.last);
  }
  if (descending) std::ranges::reverse(parts);
  return parts;
}

TileCutter::TileCutter(std::vector<Tile> wholes, KeyOrder order, bool descending, size_t most_bytes)
    : order_(order), descending_(descending), most_bytes_(most_bytes), wholes_(std::move(wholes)) {
  std::ranges::reverse(wholes_);
}

std::optional<Tile> TileCutter::next() {
  while (true) {
    std::optional<Tile> tile;
    if (!returned_.empty()) {
      tile = std::move(returned_.back());
      returned_.pop_back();
    } else if (minor_) {
      tile = minor_->next();
      if (!tile) minor_.reset();
    } else if (!major_) {
      if (wholes_.empty()) return std::nullopt;
      major_.emplace(std::move(wholes_.back()), order_, descending_, most_bytes_);
      wholes_.pop_back();
    } else if (tile = major_->next(); !tile) {
      major_.reset();
    } else {
      if (const CutRange major = tile->box.along(order_); major.first == major.last && tile->blocks.size() > 1) {
        minor_.emplace(std::move(*tile), twin_of(order_), descending_, most_bytes_);
        continue;
      }
    }
    if (tile && !tile->blocks.empty()) return tile;
  }
}

void TileCutter::halve(const Tile& tile) {
  const KeyOrder axis = tile.box.along(order_).first < tile.box.along(order_).last ? order_ : twin_of(order_);
  const CutRange range = tile.box.along(axis);
  const int64_t middle = std::midpoint(range.first, range.last);
  const CutRange lower{range.first, middle};
  const CutRange upper{middle + 1, range.last};
  put_back(tile.slice(axis, descending_ ? lower : upper));
  put_back(tile.slice(axis, descending_ ? upper : lower));
}

void TileCutter::halve_columns(const Tile& tile) {
  const int64_t middle = std::midpoint(tile.columns.first, tile.columns.last);
  const PositionRange lower{tile.columns.first, middle};
  const PositionRange upper{middle + 1, tile.columns.last};
  put_back({tile.box, tile.blocks, descending_ ? lower : upper});
  put_back({tile.box, tile.blocks, descending_ ? upper : lower});
}

}  // namespace weft
