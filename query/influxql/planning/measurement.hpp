#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/influxql/parsing/charge.hpp"
#include "query/influxql/parsing/syntax.hpp"
#include "query/influxql/planning/typed_view.hpp"
#include "query/pipeline/resources.hpp"
#include "store/model/error.hpp"

namespace weft::influxql {

/// A snapshot of a table, in InfluxDB's terms: its columns are fields, and its sensors' attributes are tags.
class Measurement {
 public:
  /// Only for use in `statement`, which says what is read as `::string` or `::boolean`.
  Measurement(std::string name, std::shared_ptr<const TableView> stored, const Statement& statement,
              const Resources& resources);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// In which each field has one type.
  [[nodiscard]] std::shared_ptr<const TableView> view() const { return view_; }
  /// With cells of every type.
  [[nodiscard]] const std::shared_ptr<const TableView>& stored() const { return stored_; }

  /// The column that a name stands for. If there is none, it is a tag's name.
  [[nodiscard]] std::optional<ColumnId> column(std::string_view name, Role role) const;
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
