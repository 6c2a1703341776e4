#pragma once

#include <map>

#include "store/local/scan/summary_plan.hpp"
#include "store/local/summary/fields.hpp"

namespace weft {

/// Hands a sink the summaries for one request, merged by bucket, and tells it which readings they leave out.
/// Each call returns false once the sink has stopped it.
class SummaryReader {
 public:
  SummaryReader(const Snapshot& snapshot, ScanResources resources, const SummaryRequest& request, SummarySink& sink,
                ScanCost& cost);

  /// `rows` gives the lasting summaries, with the columns `field_ids(request.selection.columns, fields())`.
  bool read_lasting(Scan& rows);
  /// Spans come by ascending time. If its summaries prove damaged, the readings take their place.
  bool read_quick(const SummarySpan& span);
  bool finish();

  [[nodiscard]] const SummaryFields& fields() const { return fields_; }

 private:
  /// How far one sensor has got.
  struct Progress {
    Time next;                   ///< All before this is handed over, or listed in `gaps_`.
    bool is_summarized = false;  ///< Whether its last row in the span was usable, so that no gap starts at `next`.
    bool has_rows = false;       ///< In the span.
  };

  [[nodiscard]] Buffer<uint8_t> usable_rows(const Chunk& rows) const;
  void note_progress(const Chunk& rows, std::span<const uint8_t> usable, const SummarySpan& span);
  void end_gap(uint32_t sensor, Time last);
  bool hand_over_gaps(Time last);
  template <typename BucketOf>
  bool hand_over(const Chunk& rows, Time earliest, BucketOf bucket_of);
  void count(const Scan& scan);

  const Snapshot& snapshot_;
  ScanResources resources_;
  const SummaryRequest& request_;
  SummarySink& sink_;
  ScanCost& cost_;
  SummaryFields fields_;
  KnownBuckets buckets_;
  TimeRange reading_times_;  ///< The request's, after the lasting summaries.
  std::vector<Progress> progress_;
  std::map<std::pair<Time, Time>, std::vector<uint32_t>> gaps_;
  SeriesSummary merged_;
};

}  // namespace weft
