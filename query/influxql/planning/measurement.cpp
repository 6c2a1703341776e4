#include "query/influxql/planning/measurement.hpp"

#include <algorithm>
#include <set>

namespace weft::influxql {
namespace {

/// A field may be called `sensor` or `column` here; only `:time` needs its colon.
std::string field_name(const std::string& column) {
  return column == ":sensor" || column == ":column" ? column.substr(1) : column;
}

/// Runs `look_up`, and returns whether what it asked the store for exists.
template <typename LookUp>
bool found(LookUp look_up) {
  try {
    look_up();
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound) throw;
    return false;
  }
}

}  // namespace

std::optional<ColumnId> Measurement::column(std::string_view name, Role role) const {
  if (role == Role::Tag) return std::nullopt;
  const auto columns = view_->columns();
  const auto column = std::ranges::find(columns, canonical_column(name));
  if (column == columns.end()) return std::nullopt;
  return static_cast<ColumnId>(column - columns.begin());
}

std::map<std::string, ValueType> Measurement::fields(const Resources& resources) const {
  constexpr size_t kSensorsAtOnce = 64;
  const std::vector<SensorId> all = view_->sensors({});
  std::vector<ColumnId> untyped = view_->columns_of(all);
  std::map<std::string, ValueType> types;
  for (auto first = all.begin(); first != all.end() && !untyped.empty();) {
    const auto end = std::ranges::next(first, kSensorsAtOnce, all.end());
    const Chunk newest = view_->edge({.selection = {{first, end}, untyped}, .stop = resources.stop});
    for (auto column = newest.columns.rbegin(); column != newest.columns.rend(); ++column) {
      // Numbers sort first, so one sensor that says "offline" does not make a field text.
      types[field_name(view_->columns()[untyped[column->id]])] = std::ranges::min(column->types);
      untyped.erase(untyped.begin() + column->id);
    }
    first = end;
  }
  return types;
}

std::vector<std::string> Measurement::tag_keys(std::span<const SensorId> sensors) const {
  const size_t most = view_->attribute_names().size();
  std::set<std::string> keys;
  for (auto sensor = sensors.begin(); sensor != sensors.end() && keys.size() < most; ++sensor) {
    for (Attribute& attribute : view_->attributes(*sensor)) keys.insert(std::move(attribute.name));
  }
  return {keys.begin(), keys.end()};
}

void require_database(const Database& database) {
  if (!found([&] { return database.store->tables(database.name); }) && database.name != kDefaultNamespace) {
    fail(Fault::NotFound, "database not found: {}", in_quotes(database.name));
  }
}

std::vector<Measurement> measurements_of(const Database& database, std::span<const NameChoice> choices) {
  std::set<std::string> names;
  if (!choices.empty() && std::ranges::none_of(choices, [](const auto& choice) { return bool(choice.pattern); })) {
    for (const NameChoice& choice : choices) names.insert(choice.name);
  } else {
    found([&] {
      for (const TableSummary& table : database.store->tables(database.name)) {
        if (choices.empty() || any_covers(choices, table.name.table)) names.insert(table.name.table);
      }
    });
  }
  std::vector<Measurement> measurements;
  for (const std::string& name : names) {
    found([&] { measurements.emplace_back(name, database.store->read({database.name, name})); });
  }
  return measurements;
}

}  // namespace weft::influxql
