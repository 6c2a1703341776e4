#include "store/model/nearest_cells.hpp"

#include <algorithm>
#include <cstring>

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
    for (const auto& [sensor, column] : search.series) {
      if (column >= by_column_.size()) by_column_.resize(column + 1);
      by_column_[column].push_back({sensor, search.count});
      sensors_.open(sensor);
      columns_.open(column);
    }
    for (std::vector<Quota>& quotas : by_column_) {
      if (!std::ranges::is_sorted(quotas, {}, &Quota::sensor)) std::ranges::sort(quotas, {}, &Quota::sensor);
    }
  }

  [[nodiscard]] bool are_met() const { return sensors_.size() == 0; }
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
      if (column.position < by_column_.size()) pick(chunk, column);
      column = picked_cells(column);
    }
    chunk.drop_empty_rows();
    chunk.sensors.shrink_to_fit();
    chunk.times.shrink_to_fit();
    chunk.columns.shrink_to_fit();
  }

 private:
  struct Quota {
    uint32_t sensor;
    uint32_t wanted;
    TimeRange taken = TimeRange::none();
  };

  void pick(const Chunk& chunk, const Column& column) {
    std::vector<Quota>& quotas = by_column_[column.position];
    size_t next = 0;
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
      const auto precedes = [&](const Quota& quota) { return quota.sensor < sensor; };
      if (next < quotas.size() && precedes(quotas[next])) {
        next = gallop(&quotas[next], std::to_address(quotas.cend()), precedes) - quotas.data();
      }
      if (next == quotas.size() || quotas[next].sensor != sensor) return;
      if (Quota& quota = quotas[next++]; quota.wanted != 0) pick(quota, chunk, column, first, end);
    });
  }

  void pick(Quota& quota, const Chunk& chunk, const Column& column, size_t first, size_t end) {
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
    sensors_.close(quota.sensor);
    columns_.close(column.position);
  }

  [[nodiscard]] Column picked_cells(const Column& column) const {
    Column kept{.position = column.position};
    kept.resize(cells_.size());
    for (size_t place = 0; place < cells_.size(); ++place) {
      const uint32_t cell = cells_[place];
      const Value value = column.types[cell] == ValueType::Null ? kBlank : column.value(cell);
      kept.rows[place] = column.rows[cell];
      kept.types[place] = value.type;
      kept.bits[place] = value.type == ValueType::String ? store_text(kept.strings, value.text) : value.bits;
    }
    return kept;
  }

  const NearestCells& search_;
  std::vector<std::vector<Quota>> by_column_;  ///< Each by ascending sensor.
  OpenCounts sensors_;
  OpenCounts columns_;
  std::vector<uint32_t> cells_;  ///< Those picked from a column.
};

void restore_blanks(Column& column) {
  if (std::memchr(column.types.data(), static_cast<int>(kBlank.type), column.size()) == nullptr) return;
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
