#include "store/clickhouse/scan/view.hpp"

#include <algorithm>
#include <numeric>

#include "store/clickhouse/scan/brief_scan.hpp"
#include "store/clickhouse/scan/cell_scan.hpp"
#include "store/clickhouse/scan/edge_search.hpp"
#include "store/clickhouse/scan/summary_scan.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft::clickhouse {
namespace {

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

/// `request` has given its selection to `source`.
std::unique_ptr<Scan> summaries_or_cells(CellSource source, Tombstones hidden, const ScanRequest& request) {
  const KeyOrder order = request.any_order ? source.via() : request.order;
  if (request.buckets && !has_spans(hidden)) {
    if (const auto bucket = bucket_expression(source, *request.buckets); bucket && source.apply(request.filters))
      return std::make_unique<SummaryScan>(std::move(source), *bucket, order, request.descending);
  }
  source.narrow(request.filters);
  return std::make_unique<CellScan>(std::move(source), order, request.descending, std::move(hidden));
}

}  // namespace

std::unique_ptr<Scan> View::scan_under(Tombstones hidden, ScanRequest request) const {
  if (is_empty(request.selection)) return std::make_unique<EmptyScan>();
  const auto needed_order = request.any_order || request.buckets ? std::nullopt : std::optional(request.order);
  const KeyOrder via = request.via.value_or(cheaper_table(table_, request.selection, needed_order));
  CellSource source(database_, table_, std::exchange(request.selection, {}), hidden, via, request.stop);
  if (!is_brief(source.selection())) return summaries_or_cells(std::move(source), std::move(hidden), request);
  return std::make_unique<BriefScan>(std::move(source), hidden, [hidden, request](CellSource whole) {
    return summaries_or_cells(std::move(whole), hidden, request);
  });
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
  CellSource source(database_, table_, tested, hidden, cheaper_table(table_, tested), request.stop);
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

Chunk View::newest_of_any(const Selection& selection, const std::stop_token& stop) const {
  return edge_under(expired_cells(*this, settings(), selection.columns),
                    {.selection = selection, .stop = stop, .needs_text = false});
}

Chunk View::edge_under(const Tombstones& hidden, const EdgeRequest& request) const {
  return is_empty(request.selection) ? Chunk{} : find_edge(database_, table_, hidden, request, memory());
}

Chunk View::edge(const EdgeRequest& request) const {
  // No version limit can hide the very newest cell.
  const bool is_latest =
      request.end == EdgeRequest::End::Newest && request.versions == 1 && request.selection.times.last == kMaxTime;
  return edge_under(is_latest ? expired_cells(*this, settings(), request.selection.columns)
                              : hidden_cells(*this, settings(), request.selection, request.stop),
                    request);
}

}  // namespace weft::clickhouse
