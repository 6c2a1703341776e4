#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/source.hpp"

namespace weft {

/// The state of a plan's aggregates, for each group and bucket that it has been given something for.
class BucketTable {
 public:
  explicit BucketTable(const Source& source);

  /// Makes the slots that `chunk` needs, which costs little memory until `add_located` fills them.
  void locate(const Chunk& chunk);
  /// Feeds the chunk last located, or one with the same rows, to the aggregates of readings or to those of steps.
  void add_located(const Chunk& chunk, bool as_steps = false);
  void add(std::span<const Summary> summaries);
  /// A sensor's column had `value` throughout `times`.
  void add_hold(uint32_t sensor, uint32_t column, TimeRange times, long double value);
  [[nodiscard]] bool feeds(uint32_t column, Aggregate::Input input) const { return find(column, input) != nullptr; }

  [[nodiscard]] size_t slots() const { return keys_.size(); }
  [[nodiscard]] size_t size_bytes() const;
  /// The rows that have a value, sorted by (group, time).
  Chunk finish();

 private:
  using Key = std::pair<uint32_t, Time>;  ///< A group, and a bucket's first time.

  struct Feed {
    const Aggregate* aggregate;
    std::unique_ptr<Accumulator> accumulator;
  };
  /// Rows up to `end`, from the previous run's.
  struct RowRun {
    uint32_t slot;
    uint32_t end;
  };

  [[nodiscard]] Accumulator* find(uint32_t column, Aggregate::Input input) const;
  TimeRange bucket_of(Time time);
  uint32_t slot_of(uint32_t sensor, Time bucket_start);
  void split_into_runs(const Column& column, size_t rows);

  const Source& source_;
  const Aggregation& aggregation_;
  std::vector<std::vector<Feed>> feeds_;  ///< By column.
  std::vector<Accumulator*> by_output_;

  std::vector<Key> keys_;                           ///< By slot.
  boost::unordered_flat_map<Key, uint32_t> index_;  ///< Empty for as long as keys arrive in order.
  uint32_t last_slot_ = 0;
  std::vector<uint32_t> successors_;  ///< Of each slot: the one that was wanted after it last time.
  TimeRange last_bucket_ = TimeRange::none();
  std::vector<TimeRange> known_buckets_;  ///< A cache, as sensor after sensor asks for the same ones.

  std::vector<RowRun> row_runs_;
  std::vector<CellRun> cell_runs_;
};

}  // namespace weft
