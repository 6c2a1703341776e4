#pragma once

#include "store/model/buckets.hpp"
#include "store/model/series_summary.hpp"
#include "store/table_view.hpp"

// A table may have two kinds of summary. *Quick* ones repeat what its readings say, to save work. *Lasting* ones, which
// `SummarySettings` ask for, are all that is left of the times before `SummarySettings::until`.

namespace weft {

/// Ids from here up are those of columns that a view works out, which have no summaries.
constexpr uint32_t kFirstDerivedColumn = 1U << 31U;
constexpr bool is_stored(ColumnId column) { return number_of(column) < kFirstDerivedColumn; }

struct SummaryRequest {
  Selection selection;  ///< Its times cut no lasting summary.
  const Buckets& buckets;
  SummaryParts parts;                    ///< The rise comes alone.
  std::optional<Duration> longest_hold;  ///< No less than a lasting summary's width.
  TimeRange quick_times;                 ///< Where quick summaries may stand in for readings.
  bool needs_numbers = false;            ///< Whether they must not, where there is text.
  /// Summaries cover only the rows that pass these. Their columns are the selection's, followed by `tested_columns`.
  std::vector<Filter> filters;
  std::vector<ColumnId> tested_columns;
  std::stop_token stop;
};

/// Takes a selection's cells, each once, as summaries or as readings. Either call may return false to stop.
class SummarySink {
 public:
  virtual ~SummarySink() = default;
  /// Its cells lie in its bucket, unless it is lasting. It may be changed.
  virtual bool add(SeriesSummary& summary) = 0;
  /// Has to read these itself. `sensors` are ascending positions in the selection.
  virtual bool add_readings(const std::vector<uint32_t>& sensors, TimeRange times) = 0;
};

/// The summaries of a `TableView`. Thread-safe.
class SummaryView {
 public:
  virtual ~SummaryView() = default;

  /// If not, `read` would give nothing but readings, or must not be called since the request has filters.
  [[nodiscard]] virtual bool may_have_any(const SummaryRequest& request) const = 0;
  /// Adds to `cost`, and returns false if the sink stopped it. With the area, each series comes by ascending time.
  virtual bool read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const = 0;

  /// From the start of the first lasting summary that starts in the selection to the end of the last. Empty if none.
  [[nodiscard]] virtual TimeRange lasting_times(const Selection& selection, const std::stop_token& stop) const = 0;
  /// For each series, the number from which its meter counts on after its last lasting summary in the selection.
  [[nodiscard]] virtual Chunk meter_levels(const Selection& selection, const std::stop_token& stop) const = 0;
  /// The lasting summaries as they are stored, for an export: a row each, with columns such as `celsius.count`.
  /// A scan that may split rows gives each column's summaries apart, and keeps to its order only within those.
  [[nodiscard]] virtual std::unique_ptr<TableView> as_table() const = 0;
};

/// There are no readings before this, since lasting summaries have taken their place.
inline Time first_reading_time(const TableSettings& settings) {
  return settings.summary ? settings.summary->until : kMinTime;
}

/// The start of the lasting summary that `time` is in; or `time`, if there are readings then.
inline Time summary_start(const std::optional<SummarySettings>& summary, Time time) {
  return summary && time < summary->until ? Buckets::of_width(summary->every).of(time).first : time;
}

/// The times that the readings in `times` and the lasting summaries that start in them stand for.
inline TimeRange whole_summaries(const std::optional<SummarySettings>& summary, TimeRange times) {
  if (!summary || times.first >= summary->until || times.empty()) return times;
  const auto end_of = [&](Time time) {
    return std::min(Buckets::of_width(summary->every).of(time).last, summary->until - 1);
  };
  return {summary_start(summary, times.first) == times.first ? times.first : end_of(times.first) + 1,
          times.last < summary->until ? end_of(times.last) : times.last};
}

}  // namespace weft
