#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "query/pipeline/bucket_table.hpp"
#include "store/model/meter.hpp"

namespace weft {

/// Tells a table how far some sensors' meters went up within a time range, for `increase`. It reads the few numbers
/// on each side of the range that the rule needs, so that where a range starts or ends cannot show.
class Meters {
 public:
  using Followed = boost::unordered_flat_map<Series, Meter>;

  /// About what following one series takes.
  static constexpr size_t kSeriesBytes = 512;

  /// How the meters stand at the end of a range.
  struct Standing {
    Followed meters;
    /// Series whose numbers before the range lie behind text. They are searched for only if a number turns up, so
    /// that a column of text does not cost all its history.
    boost::unordered_flat_set<Series> behind_text;
    size_t heap_bytes = 0;
  };

  /// `standing` is how `sensors` stood when `times` began. If it is not known, it is looked up.
  Meters(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
         std::optional<Standing> standing);

  /// Adds the chunk that the table last located. Each sensor's rows come by ascending time.
  void add(const Chunk& chunk);
  /// Adds the rises of the range's last numbers, and returns how the meters stand as the next range begins.
  Standing finish();
  [[nodiscard]] size_t size_bytes() const;

 private:
  void look_back(const std::vector<uint32_t>& sensors);
  /// Starts the meters whose readings, as `found` has them, do not reach back far enough, where their summaries end.
  void resume_from_summaries(const std::vector<uint32_t>& sensors, const Chunk& found);
  void look_behind_text(const Chunk& chunk);
  /// Calls `visit(series, column, cells)` for each metered series in a chunk, with its cells as a run without a slot.
  template <typename Visit>
  void for_each_meter(const Chunk& chunk, Visit visit);
  void follow(Series series, const Chunk& chunk, const Column& column, std::span<const CellRun> runs);
  /// The meter's recent numbers, and then those of the runs. Good until the next call.
  std::span<const Meter::Number> continued(const Meter& meter, const Chunk& chunk, const Column& column,
                                           std::span<const CellRun> runs);

  Source& source_;
  BucketTable& table_;
  TimeRange times_;
  Standing standing_;
  Buffer<Meter::Number> numbers_;
};

}  // namespace weft
