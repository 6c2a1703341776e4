#include "store/clickhouse/view.hpp"

#include <numeric>

#include "store/clickhouse/cell_scan.hpp"
#include "store/clickhouse/summary_scan.hpp"
#include "store/view/edges.hpp"

namespace weft::clickhouse {
namespace {

/// A living sensor has its newest cells in this last stretch, which spares reading all its history.
constexpr Duration kRecent = kHour;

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

}  // namespace

Selection View::everything() const {
  Selection selection{sensors({}), std::vector<ColumnId>(columns().size()), {}};
  std::iota(selection.columns.begin(), selection.columns.end(), 0U);
  return selection;
}

std::unique_ptr<Scan> View::scan(ScanRequest request) const {
  const Tombstones tombstones = hidden(request.selection, request.stop);
  return scan_under(tombstones, std::move(request));
}

std::unique_ptr<Scan> View::scan_under(const Tombstones& hidden, ScanRequest request) const {
  if (is_empty(request.selection)) return std::make_unique<EmptyScan>();
  CellSource source(database_, table_, std::move(request.selection), hidden, request.via, request.stop);
  const KeyOrder order = request.any_order ? source.via() : request.order;
  if (request.bucket_of && !has_spans(hidden)) {
    if (const auto bucket = bucket_expression(source, request.bucket_of))
      return std::make_unique<SummaryScan>(std::move(source), *bucket, order, request.descending);
  }
  return std::make_unique<CellScan>(std::move(source), order, request.descending, hidden);
}

Chunk View::ask_for_edge(const Tombstones& hidden, const EdgeRequest& request) const {
  if (is_empty(request.selection)) return {};
  const bool is_newest = request.end == EdgeRequest::End::Newest;
  CellSource source(database_, table_, request.selection, hidden, std::nullopt, request.stop);
  Rows rows = request.versions == 1
                  ? source.select(fmt::format("sensor, col, {0}(time), {1}(kind, time), {1}(num, time), "
                                              "{1}(bits, time), {1}(str, time)",
                                              is_newest ? "max" : "min", is_newest ? "argMax" : "argMin"),
                                  "GROUP BY sensor, col")
                  : source.select(kCellColumns, fmt::format("ORDER BY time{} LIMIT {} BY sensor, col",
                                                            is_newest ? " DESC" : "", request.versions));
  GatheredCells cells;
  Reservation cells_memory(memory_);
  while (rows.next()) {
    const uint32_t sensor = source.sensor_place(rows.text());
    const uint32_t column = source.column_place(rows.text());
    cells.read_value(rows, {sensor, rows.fixed<Time>()}, column);
    cells_memory.resize(2 * cells.size_bytes(), "ask for fewer versions or columns");
  }
  return cells.take();
}

Chunk View::edge_under(const Tombstones& hidden, const EdgeRequest& request) const {
  const Selection& selection = request.selection;
  const Time recent = shifted(std::min(selection.times.last, system_time()), -kRecent);
  if (request.end == EdgeRequest::End::Oldest || recent <= selection.times.first) return ask_for_edge(hidden, request);

  EdgeRequest part = request;
  part.selection.times.first = recent;
  std::vector<Chunk> found(2);
  found[0] = ask_for_edge(hidden, part);

  std::vector<uint64_t> cells(selection.sensors.size());
  for (const Column& column : found[0].columns) {
    for (const uint32_t row : column.rows) ++cells[found[0].sensors[row]];
  }
  const ColumnSet columns = ColumnSet::of(selection.columns);
  std::vector<uint32_t> lacking;
  part.selection = {{}, selection.columns, {selection.times.first, recent - 1}};
  for (uint32_t place = 0; place < cells.size(); ++place) {
    const SensorId sensor = selection.sensors[place];
    if (cells[place] >= table_.catalog->columns_of(sensor).count_shared(columns) * request.versions) continue;
    lacking.push_back(place);
    part.selection.sensors.push_back(sensor);
  }
  found[1] = ask_for_edge(hidden, part);
  for (uint32_t& sensor : found[1].sensors) sensor = lacking[sensor];
  Chunk chunk = merge_chunks(std::move(found));
  keep_edge(chunk, request.end, request.versions);
  return chunk;
}

Chunk View::edge(const EdgeRequest& request) const {
  // No version limit can hide the very newest cell.
  const bool is_latest =
      request.end == EdgeRequest::End::Newest && request.versions == 1 && request.selection.times.last == kMaxTime;
  const Tombstones tombstones =
      is_latest ? expired(request.selection.columns) : hidden(request.selection, request.stop);
  if (!has_spans(tombstones)) return edge_under(tombstones, request);
  return search_edge(request, *table_.catalog, memory_,
                     [&](ScanRequest part) { return scan_under(tombstones, std::move(part)); });
}

}  // namespace weft::clickhouse
