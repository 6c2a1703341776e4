#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/bucket_table.hpp"

namespace weft {

/// Tells a table how long each value held within some time range, for `twmean` and `integral`.
class Holds {
 public:
  struct Held {
    Time since = 0;
    ValueType type = ValueType::Null;
    uint64_t bits = 0;
  };
  /// The newest reading so far, by sensor and column.
  using Holding = boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, Held>;

  /// `holding` is what `sensors` held when `times` began. If it is not known, it is looked up.
  Holds(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
        std::optional<Holding> holding);

  /// Each sensor's rows come by ascending time, with those that fail the filters blanked.
  void add(const Chunk& chunk);
  /// Ends the holds that no reading in the range did, and returns what is held as the next range begins.
  Holding finish();
  [[nodiscard]] size_t size_bytes() const { return held_.bucket_count() * sizeof(Holding::value_type); }

 private:
  /// One sensor's column, and the bucket that its last hold went to.
  struct Series {
    uint32_t sensor;
    uint32_t column;
    TimeRange bucket = TimeRange::none();
    HeldArea* area = nullptr;
  };

  void release(Series& series, const Held& held, Time last);
  size_t add_plain_holds(const Series& series, const Chunk& chunk, const Column& column, size_t cell, size_t end) const;

  Source& source_;
  BucketTable& table_;
  const std::vector<uint32_t>& sensors_;
  TimeRange times_;
  TimeRange past_;  ///< The part of `times_` before now.
  std::optional<Duration> limit_;
  Holding held_;
};

}  // namespace weft
