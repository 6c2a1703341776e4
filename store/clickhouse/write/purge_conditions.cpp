#include "store/clickhouse/write/purge_conditions.hpp"

#include "store/clickhouse/scan/conditions.hpp"
#include "store/clickhouse/server/purges.hpp"

namespace weft::clickhouse {
namespace {

/// Longer than other lists, as a fleet needs all its names every day. Escaped once more, it still fits ZooKeeper.
constexpr size_t kSpanListBytes = 8 * kPurgeBytes;
constexpr size_t kTimeBytes = 24;

void append_item(std::string& list, std::string_view item) {
  if (!list.empty()) list += ',';
  list += item;
}

}  // namespace

std::vector<std::string> cells_in(std::string_view key, const NamedRange& range, Version version) {
  if (range.columns.empty()) return {};
  std::string columns;
  for (const std::string_view column : range.columns) append_item(columns, literal(column));
  const std::string cells = fmt::format("tbl = {} AND ver < toUInt64({}) AND col IN ({}){}", literal(key), version,
                                        columns, and_within(range.times));
  if (!range.sensors) return {cells};
  std::vector<std::string> conditions;
  for (auto sensor = range.sensors->begin(); sensor != range.sensors->end();) {
    std::string sensors;
    for (; sensor != range.sensors->end() && sensors.size() < kPurgeBytes; ++sensor)
      append_item(sensors, literal(*sensor));
    conditions.push_back(fmt::format("{} AND sensor IN ({})", cells, sensors));
  }
  return conditions;
}

std::vector<std::string> cells_under_spans(std::string_view key, const Tombstone& tombstone, const TableCatalog& table,
                                           Version version) {
  std::vector<std::string> conditions;
  for (const std::string& cells : cells_in(key, NamedRange::of(tombstone, table), version)) {
    for (auto span = tombstone.spans.begin(); span != tombstone.spans.end();) {
      std::vector<SensorTime> ends;
      for (size_t bytes = 0; span != tombstone.spans.end() && bytes < kSpanListBytes; ++span) {
        ends.emplace_back(table.sensors().name(span->sensor), span->times.last + 1);
        bytes += literal(ends.back().first).size() + kTimeBytes;
      }
      conditions.push_back(fmt::format("{} AND {}", cells, before_times(ends)));
    }
  }
  return conditions;
}

}  // namespace weft::clickhouse
