#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "query/pipeline/plan.hpp"
#include "query/pipeline/resources.hpp"
#include "store/model/nearest_cells.hpp"
#include "store/model/positions.hpp"
#include "store/summary_view.hpp"

namespace weft {

/// What becomes of the rows that fail a plan's filters.
enum class FailedRows {
  Dropped,
  Blanked,  ///< They stay, and their cells have the type Null.
};

/// A plan's readings: the pipeline's only way to the store. Its chunks hold the shown columns of the rows that pass
/// the plan's filters, and name sensors by their places in the plan's selection, as do its lists of sensors.
class Source {
 public:
  struct Read {
    std::vector<uint32_t> sensors;  ///< Ascending.
    TimeRange times;
    /// Without one, each sensor's rows ascend, and nothing more is promised.
    std::optional<KeyOrder> order;
    bool descending = false;
    FailedRows failed = FailedRows::Dropped;
    bool summaries = false;  ///< Whether totals by the plan's buckets will do.
  };

  class Reader {
   public:
    Reader(Source& source, Read read);
    /// Never an empty step.
    std::optional<ScanStep> next();

   private:
    void count_cost();

    Source& source_;
    Read read_;
    std::unique_ptr<Scan> scan_;
    ScanCost counted_;
  };

  Source(std::shared_ptr<const TableView> view, Plan plan, Resources resources);

  [[nodiscard]] const std::shared_ptr<const TableView>& view() const { return view_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] ScanCost cost() const { return cost_; }
  [[nodiscard]] bool has_conditions() const { return !plan_.filters.empty() || plan_.predicate; }
  /// Whether any of the plan's aggregates takes this input.
  [[nodiscard]] bool feeds(Aggregate::Input input) const;
  [[nodiscard]] size_t stage_bytes() const { return resources_.stage_bytes(); }
  void throw_if_stopped() const;

  /// Every group's number, ascending.
  [[nodiscard]] std::span<const uint32_t> groups() const { return groups_; }
  [[nodiscard]] uint32_t group_of(uint32_t sensor) const {
    return members_.empty() ? sensor : plan_.aggregation->groups[sensor];
  }
  [[nodiscard]] std::vector<uint32_t> sensors_of(std::span<const uint32_t> groups) const;
  /// The places of the shown columns that any of `sensors` was ever sent, in no set order.
  [[nodiscard]] std::vector<uint32_t> columns_of(std::span<const uint32_t> sensors) const;
  /// At most how many series of the shown columns `sensors` have.
  [[nodiscard]] size_t count_series(std::span<const uint32_t> sensors) const;
  /// From one to `most` of `sensors`, the first in the plan's direction: as many as have series that fit a stage.
  [[nodiscard]] std::span<const uint32_t> first_batch(std::span<const uint32_t> sensors, size_t most,
                                                      size_t series_bytes) const;
  /// `sensors` in ascending parts, each with as many series as fit a stage.
  [[nodiscard]] std::vector<std::vector<uint32_t>> batches(std::span<const uint32_t> sensors,
                                                           size_t series_bytes) const;
  /// How many shown columns each group has, if on average that is only a small part of many. Else empty.
  [[nodiscard]] std::span<const uint32_t> sparse_widths();
  /// The places in the plan's aggregation of the outputs that are made from a column, ascending.
  [[nodiscard]] std::span<const uint32_t> outputs_of(uint32_t column) const;
  /// The stored table that a scan of these cells would read.
  [[nodiscard]] KeyOrder cheaper_table(std::span<const uint32_t> sensors, TimeRange times) const;
  /// The smallest range of whole buckets that holds `times`.
  [[nodiscard]] TimeRange whole_buckets(TimeRange times) const;

  /// Each sensor's and column's `versions` cells nearest to one end of `times`.
  Chunk nearest(const std::vector<uint32_t>& sensors, TimeRange times, EdgeRequest::End end, uint32_t versions = 1,
                FailedRows failed = FailedRows::Dropped);
  /// As `nearest`, always by a scan, which counts its cost and reads the stored table that the plan names.
  Chunk search(const std::vector<uint32_t>& sensors, TimeRange times, EdgeRequest::End end, uint32_t versions,
               FailedRows failed = FailedRows::Dropped);
  /// As `search`, for these series alone, and passing over text.
  Chunk nearest_numbers(std::span<const Series> series, TimeRange times, EdgeRequest::End end, uint32_t count);
  /// As `nearest`, whatever the filters say.
  Chunk edge(const std::vector<uint32_t>& sensors, TimeRange times, EdgeRequest::End end, uint32_t versions = 1);
  /// `times`, with each open end moved in to the outermost reading. Empty if there is none.
  TimeRange closed_times(TimeRange times, FailedRows failed);
  /// The buckets of the plan's times, closed in that way.
  TimeRange closed_buckets() { return whole_buckets(closed_times(plan_.selection.times, FailedRows::Dropped)); }

  /// Throws Fault::Invalid if the plan aggregates times of which only summaries are left, and needs the readings.
  void require_readings() const;
  /// For the plan's rises, or else for the rest of its aggregates. Nothing if no summary would serve.
  [[nodiscard]] std::optional<SummaryRequest> summary_request(const std::vector<uint32_t>& sensors, TimeRange times,
                                                              bool of_rises) const;
  bool read_summaries(const SummaryRequest& request, SummarySink& sink) {
    return view_->summaries()->read(request, sink, cost_);
  }
  /// As `SummaryView::meter_levels`.
  [[nodiscard]] Chunk meter_levels(const std::vector<uint32_t>& sensors, TimeRange times) const;

 private:
  /// Null unless summaries can answer the plan. If it has filters, lasting ones cannot.
  [[nodiscard]] const SummaryView* usable_summaries() const;
  Chunk search(NearestCells wanted, FailedRows failed);
  [[nodiscard]] Selection selection(std::span<const uint32_t> sensors, TimeRange times, size_t columns) const;
  void apply_conditions(Chunk& chunk, FailedRows failed) const;

  std::shared_ptr<const TableView> view_;
  Plan plan_;
  Resources resources_;
  Positions<ColumnId> shown_columns_;
  Reservation lists_;
  std::vector<uint32_t> groups_;
  std::vector<uint32_t> members_;        ///< Sensors by group. Empty if each is its own.
  std::vector<uint32_t> first_members_;  ///< By group, and then their end.
  std::vector<uint32_t> outputs_;        ///< By column.
  std::optional<std::vector<uint32_t>> sparse_widths_;
  ScanCost cost_;
  uint64_t largest_scan_bytes_ = 0;
};

/// The times beyond one side of `range`: before it for the newest cells, after it for the oldest.
TimeRange beyond(TimeRange range, EdgeRequest::End nearest_end);

}  // namespace weft
