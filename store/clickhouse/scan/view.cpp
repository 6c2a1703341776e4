#include "store/clickhouse/scan/view.hpp"

#include <algorithm>
#include <numeric>

#include "store/clickhouse/scan/cell_scan.hpp"
#include "store/clickhouse/scan/summary_scan.hpp"
#include "store/view/edges.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft::clickhouse {
namespace {

/// Most sensors have their newest cells this near to the present, or else to the last cell of any of them; and their
/// oldest this near to the first. Looking there first spares merging all their history.
constexpr Duration kNear = kHour;

class EmptyScan final : public Scan {
 public:
  std::optional<ScanStep> next() override { return std::nullopt; }
  [[nodiscard]] ScanCost cost() const override { return {}; }
};

bool is_empty(const Selection& selection) {
  return selection.sensors.empty() || selection.columns.empty() || selection.times.empty();
}

bool has_spans(const Tombstones& tombstones) {
  return std::ranges::any_of(tombstones, [](const auto& tombstone) { return !tombstone->spans.empty(); });
}

/// Leaves the selection's sensors from `first` on for the sink to read.
bool add_readings_from(uint32_t first, const Selection& selection, SummarySink& sink) {
  std::vector<uint32_t> sensors(selection.sensors.size() - first);
  std::iota(sensors.begin(), sensors.end(), first);
  return sensors.empty() || sink.add_readings(sensors, selection.times);
}

/// Passes on whole buckets in sensor order. From the first whose summaries will not do, the sink reads the rest.
bool add_summaries(SummaryRows& rows, const SummaryRequest& request, SummarySink& sink) {
  const auto will_do = [&](const SeriesSummary& summary) {
    return (!request.parts.deviation || summary.deviation.count() == summary.totals.numbers) &&
           (!request.needs_numbers || summary.totals.numbers != 0);
  };
  std::vector<SeriesSummary> summaries;
  for (auto ahead = rows.next(); ahead; summaries.clear()) {
    const uint32_t sensor = ahead->sensor;
    const TimeRange bucket = request.buckets.of(ahead->time);
    for (; ahead && ahead->sensor == sensor && ahead->time <= bucket.last; ahead = rows.next())
      summaries.emplace_back(std::move(*ahead)).time = bucket.first;
    if (!std::ranges::all_of(summaries, will_do)) {
      return sink.add_readings({sensor}, request.selection.times.intersection({bucket.first, kMaxTime})) &&
             add_readings_from(sensor + 1, request.selection, sink);
    }
    for (SeriesSummary& summary : summaries) {
      if (!sink.add(summary)) return false;
    }
  }
  return true;
}

}  // namespace

/// `by_sensor` reads a whole granule for each series, and `by_time` the readings of every other sensor.
KeyOrder View::cheaper_table(const Selection& selection, bool starts_at_a_time) const {
  constexpr size_t kFewSensors = 16;
  const size_t sensors = selection.sensors.size();
  const bool are_many = sensors > kFewSensors && sensors * kFewSensors > table_.catalog.state->sensor_count();
  return are_many && (starts_at_a_time || selection.times.first != kMinTime) ? KeyOrder::ByTime : KeyOrder::BySensor;
}

std::unique_ptr<Scan> View::scan_under(Tombstones hidden, ScanRequest request) const {
  if (is_empty(request.selection)) return std::make_unique<EmptyScan>();
  const bool goes_by_time = request.order == KeyOrder::ByTime && !request.any_order && !request.buckets;
  const KeyOrder via = request.via.value_or(cheaper_table(request.selection, goes_by_time));
  CellSource source(database_, table_, std::move(request.selection), hidden, via, request.stop);
  const KeyOrder order = request.any_order ? source.via() : request.order;
  if (request.buckets && !has_spans(hidden)) {
    if (const auto bucket = bucket_expression(source, *request.buckets); bucket && source.apply(request.filters))
      return std::make_unique<SummaryScan>(std::move(source), *bucket, order, request.descending);
  }
  source.narrow(request.filters);
  return std::make_unique<CellScan>(std::move(source), order, request.descending, std::move(hidden));
}

/// Totals alone come from a scan.
bool View::may_have_any(const SummaryRequest& request) const {
  const SummaryParts& parts = request.parts;
  return (parts.ends || parts.deviation) && !parts.area && !parts.rise && !is_empty(request.selection) &&
         request.quick_times.contains(request.selection.times);
}

bool View::read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const {
  const Selection& selection = request.selection;
  if (!may_have_any(request)) return add_readings_from(0, selection, sink);
  Selection tested = selection;
  tested.columns.insert(tested.columns.end(), request.tested_columns.begin(), request.tested_columns.end());
  const Tombstones hidden = hidden_cells(*this, settings(), tested, request.stop);
  CellSource source(database_, table_, tested, hidden, cheaper_table(tested), request.stop);
  const auto bucket = has_spans(hidden) ? std::nullopt : bucket_expression(source, request.buckets);
  if (!bucket || !source.apply(request.filters)) return add_readings_from(0, selection, sink);
  source.keep_columns(selection.columns.size());
  SummaryRows rows(std::move(source), *bucket, KeyOrder::BySensor, false, request.parts);
  const bool went_on = add_summaries(rows, request, sink);
  cost.via = rows.cost().via;
  cost.bytes_read += rows.cost().bytes_read;
  return went_on;
}

std::unique_ptr<TableView> View::as_table() const {
  fail(Fault::Invalid, "summaries need the embedded store; ClickHouse keeps none");
}

Chunk View::ask_for_edge(const Tombstones& hidden, const EdgeRequest& request) const {
  if (is_empty(request.selection)) return {};
  const bool is_newest = request.end == EdgeRequest::End::Newest;
  CellSource source(database_, table_, request.selection, hidden, cheaper_table(request.selection), request.stop);
  const std::string_view text = request.needs_text ? "str" : "''";
  Rows rows = request.versions == 1
                  ? source.select(fmt::format("sensor, col, {0}(time), {1}(kind, time), {1}(num, time), "
                                              "{1}(bits, time), {1}({2}, time)",
                                              is_newest ? "max" : "min", is_newest ? "argMax" : "argMin", text),
                                  "GROUP BY sensor, col")
                  : source.select(fmt::format("sensor, col, time, kind, num, bits, {}", text),
                                  fmt::format("ORDER BY time{} LIMIT {} BY sensor, col", is_newest ? " DESC" : "",
                                              request.versions));
  GatheredCells cells;
  Reservation cells_memory(memory());
  while (rows.next()) {
    const uint32_t sensor = source.sensor_place(rows.text());
    const uint32_t column = source.column_place(rows.text());
    cells.read_value(rows, {sensor, rows.fixed<Time>()}, column);
    cells_memory.resize(2 * cells.size_bytes(), "ask for fewer versions or columns");
  }
  return cells.take();
}

Chunk View::newest_of_any(const Selection& selection, const std::stop_token& stop) const {
  return ask_for_edge(expired_cells(*this, settings(), selection.columns),
                      {.selection = selection, .stop = stop, .needs_text = false});
}

Chunk View::edge_under(const Tombstones& hidden, const EdgeRequest& request) const {
  const bool is_newest = request.end == EdgeRequest::End::Newest;
  const IndexedSelection whole(request.selection);
  const WantedCells wanted(request, *table_.catalog.state);
  Selection rest = request.selection;
  Chunk found;
  // Searches the near end of the rest, as far as `bound`.
  const auto search = [&](Time bound) {
    EdgeRequest part{rest, request.end, request.versions, request.stop, request.needs_text};
    part.selection.times = rest.times.intersection(is_newest ? TimeRange{bound, kMaxTime} : TimeRange{kMinTime, bound});
    std::vector<Chunk> chunks(2);
    chunks[0] = std::move(found);
    chunks[1] = ask_for_edge(hidden, part);
    for (uint32_t& sensor : chunks[1].sensors) sensor = whole.sensor_positions.of(rest.sensors[sensor]);
    found = merge_chunks(std::move(chunks));
    keep_edge(found, request.end, request.versions);
    if (part.selection.times == rest.times) return rest.sensors.clear();
    rest.sensors.clear();
    for (const auto lacking = wanted.lacking_in(found); const uint32_t position : lacking.sensors)
      rest.sensors.push_back(whole.sensors[position]);
    rest.times = rest.times.intersection(is_newest ? TimeRange{kMinTime, bound - 1} : TimeRange{bound + 1, kMaxTime});
  };

  if (is_newest) search(shifted(std::min(rest.times.last, system_time()), -kNear));
  if (is_empty(rest)) return found;
  const TimeRange extent = CellSource(database_, table_, rest, hidden, cheaper_table(rest), request.stop).extent();
  if (extent.empty()) return found;
  search(is_newest ? shifted(extent.last, -kNear) : shifted(extent.first, kNear));
  search(is_newest ? kMinTime : kMaxTime);
  return found;
}

Chunk View::edge(const EdgeRequest& request) const {
  // No version limit can hide the very newest cell.
  const bool is_latest =
      request.end == EdgeRequest::End::Newest && request.versions == 1 && request.selection.times.last == kMaxTime;
  const Tombstones tombstones = is_latest ? expired_cells(*this, settings(), request.selection.columns)
                                          : hidden_cells(*this, settings(), request.selection, request.stop);
  if (!has_spans(tombstones)) return edge_under(tombstones, request);
  return search_edge(request, *table_.catalog.state, memory(), SIZE_MAX,
                     [&](ScanRequest part) { return scan_under(tombstones, std::move(part)); });
}

}  // namespace weft::clickhouse
