#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/influxql/parsing/syntax.hpp"
#include "query/pipeline/resources.hpp"
#include "store/store.hpp"

namespace weft::influxql {

/// What a statement runs against.
struct Database {
  Store* store = nullptr;
  std::string name;  ///< Of a namespace.
  Resources resources;
};

/// A snapshot of a table, in InfluxDB's terms: its columns are fields, and its sensors' attributes are tags.
class Measurement {
 public:
  Measurement(std::string name, std::shared_ptr<const TableView> view)
      : name_(std::move(name)), view_(std::move(view)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::shared_ptr<const TableView>& view() const { return view_; }

  /// The column that a name stands for. If there is none, it is a tag's name.
  [[nodiscard]] std::optional<ColumnId> column(std::string_view name, Role role) const;
  /// Each field that has a reading, with the type of a recent one.
  [[nodiscard]] std::map<std::string, ValueType> fields(const Resources& resources) const;
  /// Sorted.
  [[nodiscard]] std::vector<std::string> tag_keys() const { return tag_keys(view_->sensors({})); }
  /// Those that any of `sensors` has, sorted.
  [[nodiscard]] std::vector<std::string> tag_keys(std::span<const SensorId> sensors) const;

 private:
  std::string name_;
  std::shared_ptr<const TableView> view_;
};

/// Throws Fault::NotFound unless the database exists. The default one always does.
void require_database(const Database& database);

/// The measurements that any of `choices` covers, or without choices all, sorted by name. An unknown one is left out.
std::vector<Measurement> measurements_of(const Database& database, std::span<const NameChoice> choices);

}  // namespace weft::influxql
