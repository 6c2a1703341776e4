#include "tools/weft/influx/counts.hpp"

#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <simdjson.h>

#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kRequestBytes = 256 * kKiB;

/// A statement that counts each field by each of its types, since `count(*)` would take only one of them.
struct Counting {
  const std::string* measurement;
  std::vector<const std::string*> fields;  ///< Of each call.
  std::string text;
};

Counting counting_of(const InfluxPolicy& policy, const std::string& measurement, TimeRange window) {
  Counting counting{&measurement};
  std::vector<std::string> calls;
  for (const auto& [field, types] : policy.measurements.at(measurement)) {
    bool has_numbers = false;
    for (const std::string& type : types) {
      // InfluxDB casts any number to the type that is asked for, so one call counts them all.
      if (type != "string" && type != "boolean" && std::exchange(has_numbers, true)) continue;
      calls.push_back(fmt::format("count({}::{})", quoted_identifier(field), type));
      counting.fields.push_back(&field);
    }
  }
  counting.text = fmt::format("SELECT {} {};", fmt::join(calls, ","), influx_source(policy, measurement, window));
  return counting;
}

void add_counts(const Counting& counting, InfluxRows& rows, TableCounts& counts) {
  const uint32_t cells = rows.values->array();
  rows.values->skip();
  for (uint32_t call = 0; call + 1 < cells; ++call) {
    const uint64_t count = rows.values->value().bits;
    if (count > 0) counts[*counting.measurement][canonical_column(*counting.fields.at(call))] += count;
  }
}

}  // namespace

uint64_t total_of(const ColumnCounts& counts) {
  const auto numbers = std::views::values(counts);
  return std::accumulate(numbers.begin(), numbers.end(), uint64_t{0});
}

std::string influx_source(const InfluxPolicy& policy, const std::string& measurement, TimeRange window) {
  return fmt::format("FROM {}.{} WHERE time >= {} AND time <= {}", quoted_identifier(policy.name),
                     quoted_identifier(measurement), window.first, window.last);
}

TableCounts count_in_influx(InfluxClient& influx, const InfluxPolicy& policy, TimeRange window) {
  TableCounts counts;
  for (auto next = policy.measurements.begin(); next != policy.measurements.end();) {
    std::vector<Counting> countings;
    std::string statements;
    for (; next != policy.measurements.end() && statements.size() < kRequestBytes; ++next) {
      statements += countings.emplace_back(counting_of(policy, next->first, window)).text;
    }
    influx.query(policy.database, std::move(statements),
                 [&](InfluxRows& rows) { add_counts(countings.at(rows.statement), rows, counts); });
  }
  return counts;
}

ColumnCounts count_in_weft(Uploader& weft, const TableName& table, TimeRange window) {
  Parameters parameters({{"namespace", table.space},
                         {"table", table.table},
                         {"agg", "count"},
                         {"by", "none"},
                         {"precision", "ns"},
                         {"from", std::to_string(window.first)},
                         {"to", std::to_string(window.last + 1)}});
  simdjson::dom::parser parser;
  const simdjson::dom::element answer = parser.parse(weft.call({"GET", "/v1/readings", std::move(parameters)}));
  std::vector<std::string_view> columns;
  for (const auto column : answer["columns"]) columns.emplace_back(column);
  constexpr size_t kTimeAndSensor = 2;
  ColumnCounts counts;
  for (const auto row : answer["rows"]) {
    for (size_t place = 0; const auto cell : row) {
      const uint64_t count = place >= kTimeAndSensor && cell.is_uint64() ? static_cast<uint64_t>(cell) : 0;
      if (count > 0) counts[std::string(columns.at(place))] = count;
      ++place;
    }
  }
  return counts;
}

}  // namespace weft
