#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/source.hpp"

namespace weft {

/// About how many outputs so many of a plan's shown columns have.
size_t count_outputs(const Plan& plan, size_t columns);

/// The state of a plan's aggregates, for each group and bucket that it has been given something for.
class BucketTable {
 public:
  /// It will be given only sensors of `groups`, which ascend. With the source's `sparse_widths`, a column keeps states
  /// only for the slots in which it has something, and numbers them for itself.
  BucketTable(const Source& source, std::span<const uint32_t> groups, std::span<const uint32_t> sparse_widths = {});

  /// Makes the slots that `chunk` needs, which costs little memory until `add_located` fills them.
  void locate(const Chunk& chunk);
  void locate(std::span<const Summary> summaries);
  /// Feeds the chunk last located to the aggregates of cells.
  void add_located(const Chunk& chunk);
  void add_located(std::span<const Summary> summaries);
  /// These need no locating. The first feeds the aggregates of cells, and the second those of meters.
  void add(const SeriesSummary& summary);
  void add_rise(const SeriesSummary& summary);
  /// The cells of a column of the chunk last located, less those that are blanked. Good until the next call.
  std::span<const CellRun> runs_of(const Column& column);
  /// Where the rises of a column's meters add up, by the slots of its runs.
  States<Rise>& rises(uint32_t column) { return *static_cast<States<Rise>*>(find(column, Aggregate::Input::Steps)); }
  /// The same for its changes.
  States<ChangeCount>& change_counts(uint32_t column) {
    return *static_cast<States<ChangeCount>*>(find(column, Aggregate::Input::Changes));
  }
  /// The bucket that holds `time`.
  TimeRange bucket_of(Time time);
  /// Where a sensor's holds in a bucket add up. Good until the next call.
  HeldArea& held_area(uint32_t sensor, uint32_t column, Time bucket_start);
  bool feeds(uint32_t column, Aggregate::Input input) { return find(column, input) != nullptr; }

  [[nodiscard]] size_t slots() const { return keys_.size(); }
  /// How many outputs take memory in all the slots: at most those whose column has been located.
  [[nodiscard]] size_t live_outputs() const;
  [[nodiscard]] size_t size_bytes() const;
  /// The rows that have a value, sorted by (group, time).
  Chunk finish();

 private:
  using Key = std::pair<uint32_t, Time>;  ///< A group, and a bucket's first time.

  struct Feed {
    const Aggregate* aggregate;
    std::unique_ptr<Accumulator> accumulator;
  };
  struct ColumnFeeds {
    std::vector<Feed> feeds;
    /// The column's own number for each slot. Empty unless the table is sparse.
    boost::unordered_flat_map<uint32_t, uint32_t> own_slots;

    /// The one that keeps what `aggregate` needs, if any.
    [[nodiscard]] Accumulator* serving(const Aggregate& aggregate) const;
  };
  struct Newest {
    Time start = kMinTime;
    uint32_t slot = 0;
    uint32_t slots = 0;  ///< How many the group has.
  };
  /// Rows up to `end`, from the previous run's.
  struct RowRun {
    uint32_t slot;
    uint32_t end;
  };

  using RowSlot = std::pair<uint32_t, uint32_t>;  ///< A row of the result, and the slot of its state.

  Accumulator* find(uint32_t column, Aggregate::Input input);
  [[nodiscard]] Buffer<uint32_t> sorted_slots() const;
  /// A column's states are made when it first turns up, since a slice may have few of very many.
  ColumnFeeds& wake(uint32_t column) { return columns_[column] ? *columns_[column] : add_column(column); }
  ColumnFeeds& add_column(uint32_t column);
  uint32_t slot_of(uint32_t sensor, Time bucket_start);
  uint32_t add_slot(Key key);
  uint32_t own_slot(uint32_t column, uint32_t slot) {
    if (sparse_widths_.empty()) return slot;
    auto& own = wake(column).own_slots;
    return own.try_emplace(slot, own.size()).first->second;
  }
  [[nodiscard]] std::vector<RowSlot> own_rows(uint32_t column, std::span<const uint32_t> rows_by_slot) const;
  Column results_of(uint32_t output, std::span<const RowSlot> rows);

  const Source& source_;
  const Aggregation& aggregation_;
  std::span<const uint32_t> sparse_widths_;
  std::vector<std::unique_ptr<ColumnFeeds>> columns_;
  std::vector<uint32_t> awake_;  ///< The columns that have feeds.
  size_t awake_outputs_ = 0;
  size_t sparse_cells_ = 0;  ///< The sum of the slots' groups' widths.

  std::vector<Key> keys_;  ///< By slot.
  uint32_t first_group_;
  std::vector<Newest> newest_;                      ///< By group, from the first.
  boost::unordered_flat_map<Key, uint32_t> index_;  ///< Empty for as long as each group's buckets arrive in order.
  uint32_t revisited_ = 0;                          ///< The last slot wanted that was not its group's newest.
  std::vector<uint32_t> successors_;                ///< By slot: the one that was revisited after it last time.
  TimeRange last_bucket_ = TimeRange::none();
  std::vector<TimeRange> known_buckets_;  ///< A cache, as sensor after sensor asks for the same ones.

  std::vector<RowRun> row_runs_;
  std::vector<uint32_t> summary_slots_;
  std::vector<CellRun> cell_runs_;
};

}  // namespace weft
