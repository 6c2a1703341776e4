#include "store/clickhouse/scan/conditions.hpp"

namespace weft::clickhouse {
namespace {

/// A short list costs nothing. A longer one is left out if it has all of the table, a long one if it has much of it,
/// and a huge one always.
constexpr size_t kShortList = 64;
constexpr size_t kLongList = 4096;
constexpr size_t kLongestList = 50'000;
/// Against a bound below this, an integer compares the same after it is rounded to a float.
constexpr double kExactIntegers = 0x1p53;
constexpr std::string_view kCellAsFloat = "multiIf(kind = 1, num, kind = 2, toFloat64(toInt64(bits)), toFloat64(bits))";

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

template <typename Name>
std::string list_of(std::span<const uint32_t> ids, const Name& name) {
  std::string list;
  for (const uint32_t id : ids) list += (list.empty() ? "(" : ",") + literal(name(id));
  return list + ")";
}

std::string sensor_list(const KnownTable& table, std::span<const SensorId> sensors) {
  return list_of(sensors, [&](SensorId sensor) { return table.catalog->sensors().name(sensor); });
}

std::string column_list(const KnownTable& table, std::span<const ColumnId> columns) {
  return list_of(columns, [names = table.catalog->columns()](ColumnId column) { return (*names)[column]; });
}

std::string older_cells(const KnownTable& table, const Erasure& erasure, std::span<const ColumnId> columns) {
  return fmt::format("ver < toUInt64({}) AND col IN {}{}", erasure.version, column_list(table, columns),
                     and_within(erasure.times));
}

/// Names no more than the selection has of the erasure, and nothing if they do not meet.
std::string and_not_erased(const KnownTable& table, const PlacedSelection& selection, const Erasure& erasure) {
  const auto shared = [](std::vector<uint32_t> ids, const Places& places) {
    std::erase_if(ids, [&](uint32_t id) { return places.of(id) == Places::kNone; });
    return ids;
  };
  if (!erasure.times.overlaps(selection.times)) return "";
  const std::vector<ColumnId> columns = shared(erasure.columns, selection.column_places);
  if (columns.empty()) return "";

  std::string of_sensors;
  if (erasure.sensors) {
    std::vector<SensorId> sensors = shared(*erasure.sensors, selection.sensor_places);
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

std::string literal(std::string_view bytes) {
  std::string text = "'";
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\') {
      text += byte;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return text + "'";
}

std::string time_literal(Time time) { return fmt::format("toInt64({})", time); }

std::string and_within(TimeRange times) {
  return (times.first == kMinTime ? "" : " AND time >= " + time_literal(times.first)) +
         (times.last == kMaxTime ? "" : " AND time <= " + time_literal(times.last));
}

std::string selected_keys(const KnownTable& table, const PlacedSelection& selection) {
  const SensorNames& names = table.catalog->sensors();
  const size_t sensors = selection.sensors.size();
  std::string where = fmt::format("tbl = {} AND sensor >= {} AND sensor <= {}{}", literal(table.key),
                                  literal(names.name(selection.sensors.front())),
                                  literal(names.name(selection.sensors.back())), and_within(selection.times));
  const bool is_telling = sensors * (sensors < kLongList ? 1 : 2) < names.size();
  if (sensors <= kShortList || (sensors <= kLongestList && is_telling)) {
    where += " AND sensor IN " + sensor_list(table, selection.sensors);
  }
  if (selection.columns.size() <= kShortList || selection.columns.size() < table.catalog->columns()->size()) {
    where += " AND col IN " + column_list(table, selection.columns);
  }
  return where;
}

std::string living_cells(const KnownTable& table, const PlacedSelection& selection, const Tombstones& hidden) {
  std::string where = "kind != 0";
  for (const auto& erasure : table.erasures) where += and_not_erased(table, selection, *erasure);
  for (const auto& tombstone : hidden) {
    if (tombstone->spans.empty())
      where += and_not_erased(table, selection, {.columns = tombstone->columns, .times = tombstone->times});
  }
  return where;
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

std::vector<std::string> erased_cells(const KnownTable& table, const Erasure& erasure) {
  const std::string cells =
      fmt::format("tbl = {} AND {}", literal(table.key), older_cells(table, erasure, erasure.columns));
  if (!erasure.sensors) return {cells};
  std::vector<std::string> conditions;
  for (std::span<const SensorId> rest = *erasure.sensors; !rest.empty();) {
    size_t count = 0;
    for (size_t bytes = 0; count < rest.size() && bytes < kPurgeBytes; ++count)
      bytes += table.catalog->sensors().name(rest[count]).size() + sizeof "'',";
    conditions.push_back(fmt::format("{} AND sensor IN {}", cells, sensor_list(table, rest.first(count))));
    rest = rest.subspan(count);
  }
  return conditions;
}

}  // namespace weft::clickhouse
