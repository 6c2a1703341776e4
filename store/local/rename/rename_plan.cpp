#include "store/local/rename/rename_plan.hpp"

#include <algorithm>

namespace weft {
namespace {

void check_family(const TableSettings& settings, std::string_view from, std::string_view to) {
  const std::string_view family = family_of(to);
  if (settings.strict && !settings.families.contains(family)) {
    fail(Fault::Invalid, "the table is strict, and the family {} is not declared; add it to the table's families",
         in_quotes(family));
  }
  const FamilySettings before = settings.of_family(family_of(from));
  const FamilySettings after = settings.of_family(family);
  if (after.retention.value_or(kMaxTime) < before.retention.value_or(kMaxTime) ||
      after.max_versions.value_or(UINT32_MAX) < before.max_versions.value_or(UINT32_MAX)) {
    fail(Fault::Invalid,
         "the family {} keeps less than {} does, so readings could be lost; first give both the same retention and "
         "max_versions",
         in_quotes(family), in_quotes(family_of(from)));
  }
}

}  // namespace

RenamePlan::RenamePlan(const CatalogView& view, const Renaming& renaming) : source{renaming.sensors, {}, {}} {
  using Kind = UnfinishedRename::Kind;
  if (renaming.column) {
    const auto sensors_with = [&](std::optional<ColumnId> column) {
      std::vector<SensorId> sensors = renaming.sensors;
      std::erase_if(sensors,
                    [&](SensorId sensor) { return std::ranges::count(view.columns_of({&sensor, 1}), column) == 0; });
      return sensors;
    };
    const bool is_of_all = renaming.sensors.size() == view.count_sensors();
    names = {is_of_all ? Kind::Column : Kind::ColumnOfSomeSensors, std::string(view.column_name(*renaming.column)),
             renaming.name};
    check_family(view.settings(), names.from, names.to);
    source = {sensors_with(renaming.column), {*renaming.column}, {}};
    has_readings_already = !sensors_with(view.find_column(names.to)).empty();
  } else {
    require(renaming.sensors.size() == 1, "one sensor is renamed at a time");
    names = {Kind::Sensor, std::string(view.sensor_name(renaming.sensors[0])), renaming.name};
    source.columns = view.columns_of(source.sensors);
    has_readings_already = !view.sensors({.ids = {names.to}}).empty();
  }
  if (names.from == names.to) fail(Fault::Invalid, "{} is its name already", in_quotes(names.to));
  if (has_readings_already && !renaming.merges) {
    fail(Fault::Invalid,
         "the {0} {1} has readings; to join the two, add merge=true, and where both have a value that of {1} stays",
         is_of_sensor() ? "sensor" : "column", in_quotes(names.to));
  }
}

}  // namespace weft
