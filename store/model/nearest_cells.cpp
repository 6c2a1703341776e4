#include "store/model/nearest_cells.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// Stands for a cell of type Null while chunks are merged, which would drop it. No real bool has these bits.
constexpr Value kBlank{ValueType::Bool, 2, {}};

/// How many series want more cells, for each sensor or for each column.
class OpenCounts {
 public:
  void open(uint32_t position) {
    if (position >= counts_.size()) counts_.resize(position + 1);
    size_ += counts_[position]++ == 0 ? 1 : 0;
  }
  void close(uint32_t position) { size_ -= --counts_[position] == 0 ? 1 : 0; }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::vector<uint32_t> positions() const {
    std::vector<uint32_t> open;
    for (uint32_t position = 0; position < counts_.size(); ++position) {
      if (counts_[position] != 0) open.push_back(position);
    }
    return open;
  }

 private:
  std::vector<uint32_t> counts_;
  size_t size_ = 0;
};

/// How many more cells a search wants of each series.
class Quotas {
 public:
  explicit Quotas(const NearestCells& search) : search_(search) {
    open_.reserve(search.series.size());
    for (const Series& series : search.series) {
      if (!open_.emplace(series, Quota{search.count}).second) continue;
      sensors_.open(series.first);
      columns_.open(series.second);
    }
  }

  [[nodiscard]] bool are_met() const { return open_.empty(); }
  [[nodiscard]] NearestCells::Rest rest(TimeRange times) const {
    return {sensors_.positions(), columns_.positions(), times};
  }
  [[nodiscard]] bool want_half_of(const NearestCells::Rest& rest) const {
    return sensors_.size() * 2 <= rest.sensors.size() || columns_.size() * 2 <= rest.columns.size();
  }

  /// Leaves the cells that are still wanted. One that was taken before is not.
  void take(Chunk& chunk) {
    for (Column& column : chunk.columns) {
      cells_.clear();
      for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
        pick({sensor, column.position}, chunk, column, first, end);
      });
      Column kept{.position = column.position};
      kept.resize(cells_.size());
      kept.resize(0);
      for (const uint32_t cell : cells_) {
        kept.append(column.rows[cell], column.types[cell] == ValueType::Null ? kBlank : column.value(cell));
      }
      column = std::move(kept);
    }
    chunk.drop_empty_rows();
    chunk.sensors.shrink_to_fit();
    chunk.times.shrink_to_fit();
    chunk.columns.shrink_to_fit();
  }

 private:
  struct Quota {
    uint32_t wanted;
    TimeRange taken = TimeRange::none();
  };

  void pick(Series series, const Chunk& chunk, const Column& column, size_t first, size_t end) {
    const auto found = open_.find(series);
    if (found == open_.end()) return;
    Quota& quota = found->second;
    const size_t picked_before = cells_.size();
    for (size_t step = 0; step < end - first && quota.wanted != 0; ++step) {
      const size_t cell = search_.newest ? end - 1 - step : first + step;
      const Time time = chunk.times[column.rows[cell]];
      if (quota.taken.contains(time) || (search_.numbers_only && column.types[cell] == ValueType::String)) continue;
      quota.taken.extend({time, time});
      --quota.wanted;
      cells_.push_back(cell);
    }
    if (search_.newest) std::ranges::reverse(std::span(cells_).subspan(picked_before));
    if (quota.wanted != 0) return;
    open_.erase(found);
    sensors_.close(series.first);
    columns_.close(series.second);
  }

  const NearestCells& search_;
  boost::unordered_flat_map<Series, Quota> open_;
  OpenCounts sensors_;
  OpenCounts columns_;
  std::vector<uint32_t> cells_;  ///< Those picked from a column.
};

void restore_blanks(Column& column) {
  for (size_t cell = 0; cell < column.size(); ++cell) {
    if (column.types[cell] == kBlank.type && column.bits[cell] == kBlank.bits) column.types[cell] = ValueType::Null;
  }
}

}  // namespace

Chunk NearestCells::find(const std::function<NextChunk(const Rest&)>& scan) const {
  Quotas quotas(*this);
  std::vector<Chunk> found;
  for (TimeRange left = times; !left.empty() && !quotas.are_met();) {
    const Rest rest = quotas.rest(left);
    const NextChunk next = scan(rest);
    // A long search for a silent few starts afresh without the others.
    for (size_t steps = 0; !quotas.are_met() && (steps < least_steps || !quotas.want_half_of(rest)); ++steps) {
      std::optional<Chunk> chunk = next();
      if (!chunk) {
        left = TimeRange::none();
        break;
      }
      (newest ? left.last : left.first) = newest ? std::ranges::min(chunk->times) : std::ranges::max(chunk->times);
      quotas.take(*chunk);
      if (chunk->empty()) continue;
      if (on_found) on_found(*chunk);
      found.push_back(std::move(*chunk));
    }
  }
  Chunk cells = merge_chunks(std::move(found));
  std::ranges::for_each(cells.columns, restore_blanks);
  return cells;
}

}  // namespace weft
