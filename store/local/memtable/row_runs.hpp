#pragma once

#include <span>
#include <vector>

#include "store/local/memtable/box.hpp"
#include "store/model/buffer.hpp"

// Rows are sorted, cut into blocks and read in runs, so that each of those steps costs by the run and not by the row.

namespace weft {

/// About what one unit of weight takes, decoded.
constexpr size_t kBytesPerWeight = 13;

/// A row's decoded size, in cells.
inline uint32_t weight_of(size_t cells, size_t text_bytes) { return 1 + cells + text_bytes / kBytesPerWeight; }

/// One or more rows of one sensor, in time order, that lie evenly spaced in memory. A row's first word is its time.
struct RowRun {
  TimeRange times;  ///< Of its first and last row.
  const uint64_t* words;
  uint32_t stride;  ///< In words.
  uint32_t rows;
  uint32_t sensor;      ///< A position in some list of sensors.
  uint32_t row_weight;  ///< No row has more.

  [[nodiscard]] const uint64_t* row(size_t number) const { return words + number * stride; }
  [[nodiscard]] Time time(size_t number) const { return static_cast<Time>(*row(number)); }
  [[nodiscard]] size_t weight() const { return size_t{rows} * row_weight; }
  /// The rows from `begin` up to `end`, which is greater.
  [[nodiscard]] RowRun part(uint32_t begin, uint32_t end) const {
    return {{time(begin), time(end - 1)}, row(begin), stride, end - begin, sensor, row_weight};
  }
  /// How many rows are not after `last`.
  [[nodiscard]] uint32_t rows_until(Time last) const;
  /// Drops the rows outside `kept`, and returns whether any is left.
  bool trim(TimeRange kept);
};

/// Sorts one sensor's runs at a time. It is reused, so that a sensor costs no allocation.
class RunSorter {
 public:
  /// Puts the runs from `first` on in time order, and splits those that overlap. Rows with one time keep their order.
  void sort(Buffer<RowRun>& runs, size_t first);

 private:
  Buffer<RowRun> merged_;
  Buffer<RowRun> spare_;
  std::vector<size_t> ends_;  ///< Of the lists that are each sorted.
};

/// The parts of `runs` that are in `box`. Both are sorted by (sensor, time). They lie in `runs` or in `room`.
std::span<const RowRun> clip_runs(std::span<const RowRun> runs, const Box& box, Buffer<RowRun>& room);

}  // namespace weft
