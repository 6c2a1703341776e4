#include "store/clickhouse/scan/conditions.hpp"

namespace weft::clickhouse {
namespace {

/// A list of sensors is left out if it has all of the table, a long one if it has much of it, and a huge one always.
constexpr size_t kLongList = 4096;
constexpr size_t kLongestList = 50'000;
/// Against a bound below this, an integer compares the same after it is rounded to a float.
constexpr double kExactIntegers = 0x1p53;

std::string_view sign_of(Comparison comparison) {
  constexpr std::array<std::string_view, 6> kSigns{"=", "!=", "<", "<=", ">", ">="};
  static_assert(static_cast<size_t>(Comparison::GreaterOrEqual) + 1 == kSigns.size());
  return kSigns[static_cast<size_t>(comparison)];
}

/// By its bytes, as ClickHouse may read decimals a bit off.
std::string float_literal(double number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  return fmt::format("reinterpretAsFloat64({})", literal({bytes.data(), bytes.size()}));
}

template <typename Id>
std::string list_of(const NameTable<Id>& names, std::span<const Id> ids) {
  std::string list;
  for (const Id id : ids) list += (list.empty() ? "(" : ",") + literal(names.name(id));
  return list + ")";
}

std::string sensor_list(const KnownTable& table, std::span<const SensorId> sensors) {
  return list_of(table.catalog.table->sensors(), sensors);
}

std::string column_list(const KnownTable& table, std::span<const ColumnId> columns) {
  return list_of(table.catalog.table->columns(), columns);
}

/// Those of `ids` whose names are among `hashes`, ascending.
template <typename Id>
std::vector<Id> named_in(std::span<const NameHash> hashes, const NameTable<Id>& names, std::vector<Id> ids) {
  std::erase_if(ids, [&](Id id) { return !std::ranges::binary_search(hashes, hash_of(names.name(id))); });
  std::ranges::sort(ids);
  return ids;
}

std::string older_cells(const KnownTable& table, const Erasure& erasure, std::span<const ColumnId> columns) {
  return fmt::format("ver < toUInt64({}) AND col IN {}{}", erasure.version, column_list(table, columns),
                     and_within(erasure.times));
}

/// Names no more than the selection has of the erasure, and nothing if they do not meet.
std::string and_not_erased(const KnownTable& table, const Selection& selection, const Erasure& erasure) {
  if (!erasure.times.overlaps(selection.times)) return "";
  const std::vector<ColumnId> columns = named_in(erasure.columns, table.catalog.table->columns(), selection.columns);
  if (columns.empty()) return "";

  std::string of_sensors;
  if (erasure.sensors) {
    const std::vector<SensorId> sensors = named_in(*erasure.sensors, table.catalog.table->sensors(), selection.sensors);
    if (sensors.empty()) return "";
    if (sensors.size() * 2 <= selection.sensors.size()) {
      of_sensors = " AND sensor IN " + sensor_list(table, sensors);
    } else if (sensors.size() < selection.sensors.size()) {
      std::vector<SensorId> spared = selection.sensors;
      std::erase_if(spared, [&](SensorId sensor) { return std::ranges::binary_search(sensors, sensor); });
      of_sensors = " AND sensor NOT IN " + sensor_list(table, spared);
    }
  }
  return fmt::format(" AND NOT ({}{})", older_cells(table, erasure, columns), of_sensors);
}

}  // namespace

std::string time_literal(Time time) { return fmt::format("toInt64({})", time); }

std::string and_within(TimeRange times) {
  return (times.first == kMinTime ? "" : " AND time >= " + time_literal(times.first)) +
         (times.last == kMaxTime ? "" : " AND time <= " + time_literal(times.last));
}

std::string before_times(std::span<const SensorTime> ends) {
  std::string sensors;
  std::string times;
  for (const auto& [sensor, time] : ends) {
    const std::string_view comma = sensors.empty() ? "" : ",";
    sensors += fmt::format("{}{}", comma, literal(sensor));
    // As text, since a list of numbers of both signs has no type.
    times += fmt::format("{}'{}'", comma, time);
  }
  return fmt::format("time < toInt64(transform(sensor, [{}], [{}], '{}'))", sensors, times, kMinTime);
}

std::string selected_columns(const KnownTable& table, std::span<const ColumnId> columns) {
  return columns.size() == 1 ? "col = " + literal(table.catalog.table->columns().name(columns[0]))
                             : "col IN " + column_list(table, columns);
}

std::string selected_series(const KnownTable& table, const Selection& selection) {
  const NameTable<SensorId>& names = table.catalog.table->sensors();
  const size_t sensors = selection.sensors.size();
  const std::string first = literal(names.name(selection.sensors.front()));
  std::string where = "tbl = " + literal(table.key);
  if (sensors == 1) {
    where += " AND sensor = " + first;
  } else if (sensors < names.size()) {
    where += fmt::format(" AND sensor >= {} AND sensor <= {}", first, literal(names.name(selection.sensors.back())));
    if (sensors < kLongList || (sensors <= kLongestList && sensors * 2 < names.size()))
      where += " AND sensor IN " + sensor_list(table, selection.sensors);
  }
  if (selection.columns.size() < table.catalog.table->columns().size())
    where += " AND " + selected_columns(table, selection.columns);
  return where;
}

std::string living_cells(const KnownTable& table, const IndexedSelection& selection, const Tombstones& hidden) {
  std::string where = "kind != 0";
  for (const auto& erasure : table.erasures) where += and_not_erased(table, selection, *erasure);
  for (const auto& tombstone : hidden) {
    if (tombstone->spans.empty())
      where += and_not_erased(table, selection, Erasure::of(*tombstone, *table.catalog.table));
  }
  return where;
}

bool is_erased(const KnownTable& table, std::string_view sensor, std::string_view column, Time time, Version version) {
  return std::ranges::any_of(table.erasures,
                             [&](const auto& erasure) { return erasure->hides(sensor, column, time, version); });
}

std::optional<std::string> passing_cells(std::string_view column, const Filter& filter) {
  const std::string_view sign = sign_of(filter.comparison);
  const bool is_unequal = filter.comparison == Comparison::NotEqual;
  std::string numbers = is_unequal ? "1" : "0";
  std::string strings = fmt::format("str {} {}", sign, literal(filter.text));
  if (filter.number.is_number()) {
    const double bound = filter.number.to_double();
    if (std::abs(bound) >= kExactIntegers) return std::nullopt;
    numbers = fmt::format("{} {} {}", kCellAsFloat, sign, float_literal(bound));
    if (!is_unequal && filter.comparison != Comparison::Equal) strings = "0";
  }
  return fmt::format("col = {} AND kind != 0 AND (kind = 5 AND {} OR kind != 5 AND {})", literal(column), strings,
                     numbers);
}

}  // namespace weft::clickhouse
