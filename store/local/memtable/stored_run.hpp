#pragma once

#include <vector>

#include "store/catalog/column_set.hpp"
#include "store/local/memtable/row_runs.hpp"
#include "store/local/memtable/stored_row.hpp"

namespace weft {

/// Rows of one sensor as they came, evenly spaced. They follow this head in one of the sensor's pages.
struct StoredRun {
  static constexpr uint32_t kHeadWords = 5;

  /// Whether it takes one more row. One that lacks a field or two need not start a run of its own.
  [[nodiscard]] bool fits(uint32_t words, uint32_t weight) const {
    return stride <= free_words && words <= stride && row_weight - weight <= row_weight / 4;
  }
  [[nodiscard]] const uint64_t* words() const { return reinterpret_cast<const uint64_t*>(this + 1); }
  [[nodiscard]] uint64_t* end() { return reinterpret_cast<uint64_t*>(this + 1) + size_t{rows} * stride; }
  /// Returns where the row goes. It `fits`.
  uint64_t* append(Time time) {
    uint64_t* const row = end();
    ++rows;
    free_words -= stride;
    if (time >= newest) [[likely]] {
      newest = time;
    } else {
      is_in_order = false;
    }
    return row;
  }

  StoredRun* previous = nullptr;  ///< In the same list.
  Time newest = kMinTime;         ///< Of its rows, and of all before them.
  uint32_t epoch = 0;             ///< Of the table's extent, for each of its rows.
  uint32_t row_weight = 0;        ///< No row has more.
  uint32_t stride = 0;            ///< In words.
  uint32_t free_words = 0;        ///< In its page, after its rows.
  uint16_t rows = 0;
  uint16_t page_rows = 0;   ///< How many the page was made for.
  bool is_in_order = true;  ///< No row has a time before that of an earlier one, of any run in the list.
};
static_assert(sizeof(StoredRun) == StoredRun::kHeadWords * sizeof(uint64_t));

/// The last run of each of a sensor's two lists, or null. A row is late if the sensor has one with a later time.
/// Kept apart, late rows break no run, and a backfill or a batch that was overtaken is in order in its own list.
/// Of two rows with one time, a late one is always the later added.
struct SensorRows {
  StoredRun* timely = nullptr;
  StoredRun* late = nullptr;
};

/// Appends the rows that lie in `times`, sorted, of each sensor in turn.
void collect_rows(std::span<const SensorRows> sensors, TimeRange times, Buffer<RowRun>& runs);

/// Finds the rows that hold the newest cell of each column, sensor by sensor.
class NewestRows {
 public:
  /// No column's id reaches `column_limit`.
  explicit NewestRows(size_t column_limit) : found_(column_limit) {}

  void add(SensorRows rows, uint32_t position, const ColumnSet& columns);
  Buffer<RowRun> take() { return std::move(runs_); }

 private:
  struct Found {
    size_t walk = 0;  ///< That `time` is about.
    Time time = 0;
  };

  /// Appends those of one list, in the order in which they were added, unless they are before `since`.
  /// Returns a time that the newest cell of no column is before.
  Time walk_back(const StoredRun* last, uint32_t position, const ColumnSet& columns, Time since);

  std::vector<Found> found_;  ///< By column.
  size_t walks_ = 0;
  RunSorter sorter_;
  Buffer<RowRun> runs_;
};

}  // namespace weft
