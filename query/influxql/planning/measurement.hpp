#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/influxql/parsing/charge.hpp"
#include "query/influxql/planning/series_source.hpp"
#include "query/influxql/planning/typed_view.hpp"
#include "query/pipeline/resources.hpp"
#include "store/model/error.hpp"

namespace weft::influxql {

/// A snapshot of a table, in InfluxDB's terms: its columns are fields, and its sensors' attributes are tags.
class Measurement final : public SeriesSource {
 public:
  /// Only for use in `statement`, which says what is read as `::string` or `::boolean`.
  Measurement(std::string name, std::shared_ptr<const TableView> stored, const Statement& statement,
              const Resources& resources);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// In which each field has one type.
  [[nodiscard]] std::shared_ptr<const TableView> view() const { return view_; }
  /// With cells of every type.
  [[nodiscard]] const std::shared_ptr<const TableView>& stored() const { return stored_; }

  [[nodiscard]] std::optional<ColumnId> column(std::string_view name, Role role) const override;
  [[nodiscard]] bool has_index() const override { return true; }
  [[nodiscard]] std::vector<SensorId> sensors(std::vector<Attribute> attributes) const override {
    return stored_->sensors({.attributes = std::move(attributes)});
  }
  [[nodiscard]] std::vector<Attribute> tags(SensorId sensor) const override { return stored_->attributes(sensor); }
  [[nodiscard]] bool has_readings(SensorId sensor, TimeRange times, const std::stop_token& stop) const override {
    return !stored_->edge({.selection = {{sensor}, stored_->columns_of({&sensor, 1}), times}, .stop = stop}).empty();
  }

  /// Each field that has a reading, with its type.
  [[nodiscard]] std::map<std::string, ValueType> fields(const Resources& resources, const Charge& charge) const;
  /// Sorted.
  [[nodiscard]] std::vector<std::string> tag_keys() const { return tag_keys(view_->sensors({})); }
  /// Those that any of `sensors` has, sorted.
  [[nodiscard]] std::vector<std::string> tag_keys(std::span<const SensorId> sensors) const;

 private:
  std::string name_;
  std::shared_ptr<const TableView> stored_;
  std::shared_ptr<const TypedView> view_;
};

}  // namespace weft::influxql
