#include "query/influxql/show.hpp"

#include <set>

#include "query/influxql/planning/time_condition.hpp"
#include "query/influxql/series/matching_sensors.hpp"
#include "store/model/line_escapes.hpp"

namespace weft::influxql {
namespace {

using Kind = Statement::Kind;

constexpr size_t kCellBytes = 16;
constexpr std::string_view kAdvice = "narrow the statement with FROM, WHERE or LIMIT";

/// Series that are listed in full before they are read.
class Listing final : public Results {
 public:
  Listing(std::vector<std::string> columns, const Page& page, const Database& database)
      : columns_(std::move(columns)), page_(page), memory_(*database.resources.memory) {}

  /// Starts a series, and with it the page.
  void begin_series(std::string name) {
    series_.push_back({{std::move(name), {}, columns_}, cells_.size()});
    offered_rows_ = 0;
  }

  void add_row(std::initializer_list<Value> row) {
    if (!page_.holds(offered_rows_++)) return;
    for (const Value& value : row) cells_.append(cells_.size(), value);
    series_.back().end = cells_.size();
    memory_.resize(cells_.bits.capacity() * kCellBytes + cells_.strings.capacity(), kAdvice);
  }
  void add_text(std::string_view text) { add_row({Value::of_string(text)}); }

  const SeriesHeading* next_series() override {
    return series_read_ < series_.size() ? &series_[series_read_++].heading : nullptr;
  }

  const Row* next_row() override {
    if (cells_read_ == series_[series_read_ - 1].end) return nullptr;
    for (Value& value : values_) value = cells_.value(cells_read_++);
    return &row_;
  }

 private:
  struct Series {
    SeriesHeading heading;
    size_t end;  ///< In `cells_`.
  };

  std::vector<std::string> columns_;
  Page page_;
  Reservation memory_;
  std::vector<Series> series_;
  Column cells_;  ///< Row after row.
  uint64_t offered_rows_ = 0;

  size_t series_read_ = 0;
  size_t cells_read_ = 0;
  std::vector<Value> values_ = std::vector<Value>(columns_.size());
  Row row_{.values = values_};
};

std::string_view type_name(ValueType type) {
  if (type == ValueType::Float) return "float";
  if (type == ValueType::Int) return "integer";
  if (type == ValueType::Uint) return "unsigned";
  return type == ValueType::Bool ? "boolean" : "string";
}

class Lister {
 public:
  Lister(const Statement& statement, const Database& database)
      : statement_(statement), database_(database), condition_(split_condition(statement, database.resources.now)) {}

  std::unique_ptr<Results> run() {
    switch (statement_.kind) {
      case Kind::ShowMeasurements:
        return list({"name"}, "measurements", &Lister::add_name);
      case Kind::ShowSeries:
        return list({"key"}, "", &Lister::add_series_keys);
      case Kind::ShowFieldKeys:
        return list({"fieldKey", "fieldType"}, std::nullopt, &Lister::add_field_keys);
      case Kind::ShowTagKeys:
        return list({"tagKey"}, std::nullopt, &Lister::add_tag_keys);
      case Kind::ShowTagValues:
        return list({"key", "value"}, std::nullopt, &Lister::add_tag_values);
      case Kind::ShowRetentionPolicies:
        return retention_policies();
      default:
        return databases();
    }
  }

 private:
  /// Without a `series_name`, each measurement is a series.
  std::unique_ptr<Results> list(std::vector<std::string> columns, const std::optional<std::string>& series_name,
                                void (Lister::*add_rows)(const Measurement&, Listing&) const) const {
    auto listing = std::make_unique<Listing>(std::move(columns), statement_.rows, database_);
    if (series_name) listing->begin_series(*series_name);
    const std::vector<Measurement> measurements = measurements_of(database_, statement_.measurements);
    // Grafana's health check must pass before the first reading has made the namespace.
    if (measurements.empty() && statement_.kind != Kind::ShowMeasurements) require_database(database_);
    for (const Measurement& measurement : measurements) {
      if (!series_name) listing->begin_series(measurement.name());
      (this->*add_rows)(measurement, *listing);
    }
    return listing;
  }

  [[nodiscard]] std::unique_ptr<Results> databases() const {
    auto listing = std::make_unique<Listing>(std::vector<std::string>{"name"}, Page{}, database_);
    listing->begin_series("databases");
    for (const std::string& name : database_.store->namespaces()) listing->add_text(name);
    return listing;
  }

  /// What a new InfluxDB database has. Retention is a setting of each table here.
  [[nodiscard]] std::unique_ptr<Results> retention_policies() const {
    require_database(database_);
    auto listing = std::make_unique<Listing>(
        std::vector<std::string>{"name", "duration", "shardGroupDuration", "replicaN", "default"}, Page{}, database_);
    listing->begin_series("");
    listing->add_row({Value::of_string("autogen"), Value::of_string("0s"), Value::of_string("168h0m0s"),
                      Value::of_int(1), Value::of_bool(true)});
    return listing;
  }

  [[nodiscard]] std::vector<SensorId> sensors_of(const Measurement& measurement) const {
    const MatchingSensors sensors(measurement, condition_.terms, {}, database_.resources);
    if (sensors.tests_rows()) fail(Fault::Invalid, "conditions on fields are not supported in SHOW, only on tags");
    return {sensors.ids().begin(), sensors.ids().end()};
  }

  void add_name(const Measurement& measurement, Listing& listing) const {
    if (!sensors_of(measurement).empty()) listing.add_text(measurement.name());
  }

  void add_series_keys(const Measurement& measurement, Listing& listing) const {
    for (const SensorId sensor : sensors_of(measurement)) {
      std::string key;
      append_line_table(key, measurement.name());
      for (const Attribute& tag : measurement.view()->attributes(sensor)) {
        append_line_name(key += ',', tag.name);
        append_line_name(key += '=', tag.value);
      }
      listing.add_text(key);
    }
  }

  void add_field_keys(const Measurement& measurement, Listing& listing) const {
    for (const auto& [name, type] : measurement.fields(database_.resources)) {
      listing.add_row({Value::of_string(name), Value::of_string(type_name(type))});
    }
  }

  void add_tag_keys(const Measurement& measurement, Listing& listing) const {
    for (const std::string& key : measurement.tag_keys(sensors_of(measurement))) listing.add_text(key);
  }

  void add_tag_values(const Measurement& measurement, Listing& listing) const {
    std::set<Attribute> tags;
    Reservation memory(*database_.resources.memory);
    for (const SensorId sensor : sensors_of(measurement)) {
      for (const Attribute& tag : measurement.view()->attributes(sensor)) {
        if (any_covers(statement_.keys, tag.name) == statement_.keys_excluded || !tags.insert(tag).second) continue;
        memory.resize(memory.bytes() + 2 * sizeof(Attribute) + tag.name.size() + tag.value.size(), kAdvice);
      }
    }
    for (const Attribute& tag : tags) listing.add_row({Value::of_string(tag.name), Value::of_string(tag.value)});
  }

  const Statement& statement_;
  const Database& database_;
  Condition condition_;
};

}  // namespace

std::unique_ptr<Results> run_show(const Statement& statement, const Database& database) {
  return Lister(statement, database).run();
}

}  // namespace weft::influxql
