#include "store/local/scan/local_summaries.hpp"

#include "store/local/scan/local_scan.hpp"
#include "store/local/scan/summary_reader.hpp"
#include "store/local/scan/summary_table.hpp"
#include "store/model/stretches.hpp"
#include "store/view/edges.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;

/// The nearest of a series' summaries may be cut by the range, and the next may have only one reading.
constexpr size_t kNearestRows = 3;

}  // namespace

bool LocalSummaries::may_have_lasting(TimeRange times) const {
  times.first = summary_start(view_.settings().summary, times.first);
  return times.first < first_reading_time(view_.settings()) &&
         std::ranges::any_of(
             snapshot_.contents->segments,
             [&](const auto& segment) { return segment->holds_summaries() && segment->times.overlaps(times); });
}

bool LocalSummaries::may_have_any(const SummaryRequest& request) const {
  if (!request.filters.empty()) return false;
  return may_have_lasting(request.selection.times) ||
         std::ranges::any_of(snapshot_.contents->segments,
                             [&](const auto& segment) { return has_summaries_for(*segment, request); });
}

std::unique_ptr<Scan> LocalSummaries::scan_lasting(ScanRequest request) const {
  const TimeRange expired = expired_summary_times(view_.settings(), view_.now());
  request.selection.times.first =
      std::max(request.selection.times.first, expired.empty() ? kMinTime : expired.last + 1);
  request.via = KeyOrder::BySensor;
  return std::make_unique<LocalScan>(snapshot_.lasting_summaries(), resources_, std::move(request), Tombstones{});
}

std::unique_ptr<Scan> LocalSummaries::scan_fields(Selection selection, const SummaryFields& fields,
                                                  const std::stop_token& stop) const {
  selection.columns = field_ids(selection.columns, fields);
  return scan_lasting({.selection = std::move(selection), .any_order = true, .stop = stop});
}

bool LocalSummaries::read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const {
  const Selection& selection = request.selection;
  SummaryReader reader(snapshot_, resources_, request, sink, cost);
  if (may_have_lasting(selection.times) && !reader.read_lasting(*scan_fields(selection, reader.fields(), request.stop)))
    return false;
  if (!request.quick_times.empty()) {
    const Tombstones hidden = hidden_cells(view_, view_.settings(), selection, request.stop);
    for (const SummarySpan& span : plan_summaries(snapshot_, resources_, hidden, request)) {
      if (!reader.read_quick(span)) return false;
    }
  }
  return reader.finish();
}

std::vector<TimeRange> LocalSummaries::windows_in(TimeRange times, End end) const {
  std::vector<TimeRange> spanned;
  for (const auto& segment : snapshot_.contents->segments) {
    if (segment->holds_summaries() && segment->times.overlaps(times))
      spanned.push_back(segment->times.intersection(times));
  }
  std::ranges::sort(spanned, {}, &TimeRange::first);
  std::vector<TimeRange> windows;
  for (const TimeRange each : spanned) {
    if (windows.empty() || !windows.back().overlaps(each)) windows.push_back(each);
    windows.back().extend(each);
  }
  if (end == End::Newest) std::ranges::reverse(windows);
  return windows;
}

TimeRange LocalSummaries::lasting_times(const Selection& selection, const std::stop_token& stop) const {
  TimeRange found = TimeRange::none();
  for (const End end : {End::Oldest, End::Newest}) {
    for (const TimeRange window : windows_in(selection.times, end)) {
      if (found.overlaps(window)) break;
      for (const auto scan = scan_fields({selection.sensors, selection.columns, window}, {SummaryField::Count}, stop);
           const auto step = scan->next();) {
        found.extend({std::ranges::min(step->chunk.times), std::ranges::max(step->chunk.times)});
      }
      if (found.overlaps(window)) break;
    }
    if (found.empty()) return found;
  }
  const std::optional<SummarySettings>& settings = view_.settings().summary;
  return whole_summaries(settings, {summary_start(settings, found.first), found.last});
}

Chunk LocalSummaries::nearest(const EdgeRequest& request, Chunk found, const SummaryFields& fields,
                              const CellsOfRow& cells_of) const {
  const Selection& selection = request.selection;
  const auto cells_in = [&](const Chunk& rows, uint32_t column, SummaryDecoder& decoder,
                            std::span<const uint32_t> sensors) {
    const Column& counts = *decoder.column(SummaryField::Count);
    Chunk cells{.columns = {{.position = column}}};
    for_each_sensor(rows, counts, [&](uint32_t sensor, size_t first, size_t end) {
      const size_t count = std::min(end - first, kNearestRows);
      for (const uint32_t row :
           std::span(counts.rows).subspan(request.end == End::Newest ? end - count : first, count)) {
        for (const KeptCell& cell : cells_of(decoder, row)) {
          if (cell.value().is_null() || !selection.times.contains(cell.time())) continue;
          cells.columns[0].append(cells.size(), cell.value());
          cells.sensors.push_back(sensors[sensor]);
          cells.times.push_back(cell.time());
        }
      }
    });
    return cells;
  };

  const WantedCells wanted(request, *snapshot_.catalog.state);
  const TimeRange times{summary_start(view_.settings().summary, selection.times.first), selection.times.last};
  Reservation memory(resources_.memory);
  for (const TimeRange window : windows_in(times, request.end)) {
    const std::vector<uint32_t> sensors = wanted.lacking_in(found).sensors;
    Selection part{{}, selection.columns, window};
    for (const uint32_t position : sensors) part.sensors.push_back(selection.sensors[position]);
    if (sensors.empty()) break;
    std::vector<Chunk> parts;
    size_t bytes = parts.emplace_back(std::move(found)).size_bytes();
    for (const auto scan = scan_fields(std::move(part), fields, request.stop); const auto step = scan->next();) {
      for_each_summarized_column(step->chunk, fields, [&](uint32_t column, SummaryDecoder& decoder) {
        Chunk cells = cells_in(step->chunk, column, decoder, sensors);
        if (!request.needs_text) drop_text(cells);
        if (!cells.empty()) bytes += parts.emplace_back(std::move(cells)).size_bytes();
      });
      memory.resize(2 * bytes, "ask for fewer sensors or columns");
    }
    found = merge_chunks(std::move(parts));
    keep_edge(found, request.end, request.versions);
  }
  return found;
}

Chunk LocalSummaries::edge(const EdgeRequest& request, const Chunk& found) const {
  using enum SummaryField;
  EdgeRequest kept = request;
  kept.versions = std::min(request.versions, request.end == End::Newest ? 2U : 1U);
  Chunk nearer = found;
  keep_edge(nearer, request.end, kept.versions);
  return nearest(kept, std::move(nearer), fields_for({.ends = true}), [&](SummaryDecoder& decoder, uint32_t row) {
    return request.end == End::Newest ? std::vector{decoder.end(SecondLast, row), decoder.end(Last, row)}
                                      : std::vector{decoder.end(First, row)};
  });
}

Chunk LocalSummaries::meter_levels(const Selection& selection, const std::stop_token& stop) const {
  using enum SummaryField;
  const EdgeRequest request{.selection = selection, .stop = stop, .needs_text = false};
  return nearest(request, {}, {Count, LastTime, Last, Level}, [](SummaryDecoder& decoder, uint32_t row) {
    KeptCell cell = decoder.end(Last, row);
    if (const Value level = decoder.value(Level, row); !level.is_null()) cell.keep(cell.time(), level);
    return cell.value().is_number() ? std::vector{cell} : std::vector<KeptCell>{};
  });
}

std::unique_ptr<TableView> LocalSummaries::as_table() const { return summary_table(view_, *this); }

}  // namespace weft
