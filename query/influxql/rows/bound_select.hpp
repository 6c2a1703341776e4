#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/influxql/rows/select_rows.hpp"

namespace weft::influxql {

class Subqueries;

/// A SELECT, for one of the measurement names that it reads. `plan` and `resources` must outlive it, and it its rows.
class BoundSelect {
 public:
  /// `name` is a place in the plan's names. A subquery also groups by `outer_tags`, and by those first, so that its
  /// series come in the order of the groups that they belong to outside.
  BoundSelect(const SelectPlan& plan, size_t name, std::vector<std::string> outer_tags, const Resources& resources);

  [[nodiscard]] const SelectPlan& plan() const { return plan_; }
  /// The first keys of its groups.
  [[nodiscard]] const std::vector<std::string>& grouping() const { return grouping_; }
  [[nodiscard]] const Groups& groups() const { return *groups_; }
  /// Runs it on those of its times that are `within`.
  [[nodiscard]] std::unique_ptr<SelectRows> rows(TimeRange within, bool is_aggregated = false) const;

 private:
  const SelectPlan& plan_;
  const Resources& resources_;
  std::vector<std::string> grouping_;
  const Measurement* measurement_ = nullptr;
  std::unique_ptr<Subqueries> subqueries_;
  std::vector<InputPlace> places_;
  std::optional<Groups> groups_;
};

/// The results that some subqueries give under one name. Each of their series is a sensor, and the tags that they
/// group by are its attributes; as `::field`, they are columns too.
class Subqueries final : public SeriesSource {
 public:
  /// A group of one of `selects()`.
  struct Series {
    size_t select;
    size_t group;
  };

  Subqueries(const SelectPlan& outer, std::string_view name, const std::vector<std::string>& outer_tags,
             const Resources& resources);

  [[nodiscard]] std::optional<ColumnId> column(std::string_view name, Role role) const override;
  [[nodiscard]] bool has_index() const override { return false; }
  [[nodiscard]] std::vector<SensorId> sensors(std::vector<Attribute> attributes) const override;
  [[nodiscard]] std::vector<Attribute> tags(SensorId sensor) const override;
  [[nodiscard]] bool has_readings(SensorId sensor, TimeRange times, const std::stop_token& stop) const override;

  [[nodiscard]] const std::deque<BoundSelect>& selects() const { return selects_; }
  [[nodiscard]] Series series(SensorId sensor) const { return series_[number_of(sensor)]; }
  /// What `rows` of a series have in a column.
  [[nodiscard]] Column cells(Series series, const Rows& rows, ColumnId column) const;

 private:
  /// Where one select has a name: among its columns after the time, or else among its grouping.
  struct Place {
    std::optional<size_t> column;
    std::optional<size_t> tag;
  };

  std::deque<BoundSelect> selects_;
  std::vector<Series> series_;
  std::map<std::string_view, ColumnId> ids_;
  std::vector<std::vector<Place>> places_;  ///< By id, then select.
};

/// All arguments must outlive it.
std::unique_ptr<Reader> subquery_reader(const Subqueries& subqueries, const Groups& groups, const FeedRequest& request,
                                        const StepContext& context);

}  // namespace weft::influxql
