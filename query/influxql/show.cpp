#include <numeric>
#include <set>

#include "query/influxql/planning/time_condition.hpp"
#include "query/influxql/series/matching_sensors.hpp"
#include "query/influxql/statements.hpp"
#include "query/pipeline/pipeline.hpp"
#include "store/model/line_escapes.hpp"
#include "store/model/policy_names.hpp"

namespace weft::influxql {
namespace {

using Kind = Statement::Kind;
/// A measurement in each retention policy that has it. Never none.
using Namesakes = std::span<const Measurement>;

constexpr std::string_view kAdvice = "narrow the statement with FROM, WHERE or LIMIT";

/// Series that are listed in full before they are read.
class Listing final : public Results {
 public:
  Listing(std::vector<std::string> columns, const Page& page, const Database& database)
      : columns_(std::move(columns)), page_(page), memory_(*database.resources.memory) {}

  /// Starts a series, and with it the page.
  void begin_series(std::string name) {
    series_.push_back({{std::move(name), {}, columns_}, {.columns = std::vector<Column>(columns_.size())}});
    offered_rows_ = 0;
  }

  void add_row(std::initializer_list<Value> row) {
    if (!page_.holds(offered_rows_++)) return;
    Chunk& rows = series_.back().rows;
    const size_t bytes_before = rows.size_bytes();
    for (size_t column = 0; const Value& value : row) rows.columns[column++].append(rows.size(), value);
    rows.times.push_back(0);
    memory_.resize(memory_.bytes() + rows.size_bytes() - bytes_before, kAdvice);
  }
  void add_text(std::string_view text) { add_row({Value::of_string(text)}); }

  const SeriesHeading* next_series() override {
    return series_read_ < series_.size() ? &series_[series_read_++].heading : nullptr;
  }

  const Rows* next_rows() override {
    const Chunk& listed = series_[series_read_ - 1].rows;
    rows_ = {rows_.size == 0 ? listed.size() : 0};
    for (const Column& column : listed.columns) rows_.columns.push_back(&column);
    return rows_.size == 0 ? nullptr : &rows_;
  }

 private:
  struct Series {
    SeriesHeading heading;
    Chunk rows;
  };

  std::vector<std::string> columns_;
  Page page_;
  Reservation memory_;
  std::vector<Series> series_;
  uint64_t offered_rows_ = 0;
  size_t series_read_ = 0;
  Rows rows_;
};

std::string_view type_name(ValueType type) {
  if (type == ValueType::Float) return "float";
  if (type == ValueType::Int) return "integer";
  if (type == ValueType::Uint) return "unsigned";
  return type == ValueType::Bool ? "boolean" : "string";
}

/// Those of `sensors` that have a passing row in `times`. It reads from the newest back, and starts again without the
/// sensors that it has found each time that those are half: so the busy ones are not read to the end.
std::vector<SensorId> with_readings(const Measurement& measurement, const MatchingSensors& sensors, TimeRange times,
                                    const Resources& resources) {
  const auto view = sensors.tests_rows() ? measurement.view() : measurement.stored();
  const std::vector<ColumnId> columns = view->columns_of(sensors.ids());
  std::vector<bool> found(sensors.ids().size());
  std::vector<uint32_t> sought(found.size());
  std::iota(sought.begin(), sought.end(), 0);
  for (bool ended = times.empty(); !ended && !sought.empty();) {
    Plan plan = sensors.plan(sought, columns, times);
    plan.descending = true;
    Pipeline pipeline(view, std::move(plan), resources);
    for (size_t count = 0; !ended && 2 * count < sought.size();) {
      const std::optional<Chunk> chunk = pipeline.next();
      ended = !chunk;
      if (!chunk) continue;
      times.last = std::ranges::min(chunk->times);
      for (const uint32_t sensor : chunk->sensors) {
        if (!found[sought[sensor]]) ++count;
        found[sought[sensor]] = true;
      }
    }
    std::erase_if(sought, [&](uint32_t place) { return found[place]; });
  }
  std::vector<SensorId> ids;
  for (size_t place = 0; place < found.size(); ++place) {
    if (found[place]) ids.push_back(sensors.ids()[place]);
  }
  return ids;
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
                                void (Lister::*add_rows)(Namesakes, Listing&) const) const {
    auto listing = std::make_unique<Listing>(std::move(columns), statement_.rows, database_);
    if (series_name) listing->begin_series(*series_name);
    // As in InfluxDB, tags belong to the whole database, and fields to a retention policy.
    const UnnamedPolicy policies = statement_.kind == Kind::ShowFieldKeys ? UnnamedPolicy::Default : UnnamedPolicy::All;
    const std::vector<Measurement> measurements = measurements_of(database_, statement_, policies);
    for (auto first = measurements.begin(); first != measurements.end();) {
      const auto end = std::ranges::upper_bound(first, measurements.end(), first->name(), {}, &Measurement::name);
      if (!series_name) listing->begin_series(first->name());
      (this->*add_rows)({first, end}, *listing);
      first = end;
    }
    return listing;
  }

  [[nodiscard]] std::unique_ptr<Results> databases() const {
    auto listing = std::make_unique<Listing>(std::vector<std::string>{"name"}, Page{}, database_);
    listing->begin_series("databases");
    std::set<std::string> names;
    for (const std::string& space : database_.store->namespaces()) names.emplace(database_of(space));
    for (const std::string& name : names) listing->add_text(name);
    return listing;
  }

  /// Each with a new InfluxDB database's durations: retention is a setting of each table here.
  [[nodiscard]] std::unique_ptr<Results> retention_policies() const {
    require_database(database_);
    auto listing = std::make_unique<Listing>(
        std::vector<std::string>{"name", "duration", "shardGroupDuration", "replicaN", "default"}, Page{}, database_);
    listing->begin_series("");
    const auto add_policy = [&](std::string_view name) {
      listing->add_row({Value::of_string(name), Value::of_string("0s"), Value::of_string("168h0m0s"), Value::of_int(1),
                        Value::of_bool(name == kDefaultPolicy)});
    };
    add_policy(kDefaultPolicy);
    for (const std::string& policy : policies_of(database_)) add_policy(policy);
    return listing;
  }

  [[nodiscard]] std::vector<SensorId> sensors_of(const Measurement& measurement) const {
    const MatchingSensors sensors(measurement, condition_.terms, {}, database_.resources);
    if (!sensors.tests_rows() && condition_.times == TimeRange{}) return {sensors.ids().begin(), sensors.ids().end()};
    return with_readings(measurement, sensors, condition_.times, database_.resources);
  }

  void add_name(Namesakes measurements, Listing& listing) const {
    const auto matches = [&](const Measurement& measurement) { return !sensors_of(measurement).empty(); };
    if (std::ranges::any_of(measurements, matches)) listing.add_text(measurements[0].name());
  }

  void add_series_keys(Namesakes measurements, Listing& listing) const {
    using Series = std::pair<const TableView*, SensorId>;
    const auto id_of = [](const Series& series) { return series.first->sensor_name(series.second); };
    std::vector<Series> all;
    for (const Measurement& measurement : measurements) {
      const auto before = std::ssize(all);
      for (const SensorId sensor : sensors_of(measurement)) all.emplace_back(measurement.stored().get(), sensor);
      std::ranges::inplace_merge(all, all.begin() + before, {}, id_of);
    }
    all.erase(std::ranges::unique(all, {}, id_of).begin(), all.end());
    for (const auto& [view, sensor] : all) {
      std::string key;
      append_line_table(key, measurements[0].name());
      for (const Attribute& tag : view->attributes(sensor)) append_line_tag(key += ',', tag);
      listing.add_text(key);
    }
  }

  void add_field_keys(Namesakes measurements, Listing& listing) const {
    std::map<std::string, ValueType> fields;
    Reservation memory(*database_.resources.memory);
    for (const Measurement& measurement : measurements) {
      fields.merge(measurement.fields(database_.resources, charge_to(memory, kAdvice)));
    }
    for (const auto& [name, type] : fields)
      listing.add_row({Value::of_string(name), Value::of_string(type_name(type))});
  }

  void add_tag_keys(Namesakes measurements, Listing& listing) const {
    std::set<std::string> keys;
    for (const Measurement& measurement : measurements) {
      for (std::string& key : measurement.tag_keys(sensors_of(measurement))) keys.insert(std::move(key));
    }
    for (const std::string& key : keys) listing.add_text(key);
  }

  void add_tag_values(Namesakes measurements, Listing& listing) const {
    std::set<Attribute> tags;
    Reservation memory(*database_.resources.memory);
    const auto add = [&](const Attribute& tag) {
      if (any_covers(statement_.keys, tag.name) == statement_.keys_excluded || !tags.insert(tag).second) return;
      memory.resize(memory.bytes() + 2 * sizeof(Attribute) + tag.name.size() + tag.value.size(), kAdvice);
    };
    for (const Measurement& measurement : measurements) {
      for (const SensorId sensor : sensors_of(measurement)) {
        std::ranges::for_each(measurement.stored()->attributes(sensor), add);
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
