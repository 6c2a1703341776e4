#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/bucket_table.hpp"

namespace weft {

/// Tells a table how long each value held within some time range, for `twmean`, `integral` and `duration`.
class Holds {
 public:
  struct Held {
    Time since = kMaxTime;
    Time previous = kMaxTime;  ///< Of the reading before. Not before `since` if there is none.
    ValueType type = ValueType::Null;
    uint64_t bits = 0;
  };
  /// The newest reading so far.
  using Holding = boost::unordered_flat_map<Series, Held>;

  /// `holding` is what `sensors` held when `times` began. If it is not known, it is looked up.
  Holds(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
        std::optional<Holding> holding);

  /// Each sensor's rows come by ascending time, with those that fail the filters blanked.
  void add(const Chunk& chunk);
  /// It takes its turn among the sensor's rows.
  void add(const SeriesSummary& summary);
  /// Ends the holds that no reading in the range did, and returns what is held as the next range begins.
  Holding finish();
  [[nodiscard]] size_t size_bytes() const { return held_.bucket_count() * sizeof(Holding::value_type); }

 private:
  /// One sensor's column, and the bucket that its last hold went to.
  struct Target {
    uint32_t sensor;
    uint32_t column;
    TimeRange bucket = TimeRange::none();
    HeldArea* area = nullptr;
  };

  void release(Target& target, const Held& held, Time last);
  size_t add_plain_holds(const Target& target, const Chunk& chunk, const Column& column, size_t cell, size_t end) const;

  Source& source_;
  BucketTable& table_;
  const std::vector<uint32_t>& sensors_;
  TimeRange times_;
  TimeRange past_;  ///< The part of `times_` before now.
  std::optional<Duration> limit_;
  const std::optional<SummarySettings>& summary_;
  bool holds_text_;
  Holding held_;
};

/// The last instant at which any of the source's series has a reading, or a value that holds. kMinTime if none has.
Time end_of_holds(Source& source);

}  // namespace weft
