#include "store/local/scan/local_view.hpp"

#include "store/local/scan/local_scan.hpp"
#include "store/view/edges.hpp"

namespace weft {
namespace {

/// The times that are left once `hidden` has taken from all of `selection`'s columns alike.
TimeRange unexpired_times(const Selection& selection, const Tombstones& hidden) {
  size_t columns = 0;
  Time last_expired = kMaxTime;
  for (const auto& tombstone : hidden) {
    if (!tombstone->spans.empty()) continue;
    columns += tombstone->columns.size();
    last_expired = std::min(last_expired, tombstone->times.last);
  }
  if (columns == 0 || columns < selection.columns.size()) return selection.times;
  return selection.times.intersection({last_expired + 1, kMaxTime});
}

/// Gives a chunk of all columns, by id, and some sensors the places that they have in `selection`.
void move_into(const PlacedSelection& selection, std::span<const uint32_t> sensor_places, Chunk& chunk) {
  for (uint32_t& sensor : chunk.sensors) sensor = sensor_places[sensor];
  for (Column& column : chunk.columns) column.id = selection.column_places.of(column.id);
  std::erase_if(chunk.columns, [](const Column& column) { return column.id == Places::kNone; });
  std::ranges::sort(chunk.columns, {}, &Column::id);
}

}  // namespace

LocalView::LocalView(Snapshot snapshot, ScanMeans means, NewestCache& newest, Time now)
    : CatalogView(snapshot.table, now), snapshot_(std::move(snapshot)), means_(means), newest_(newest) {}

std::unique_ptr<Scan> LocalView::scan(ScanRequest request) const {
  Tombstones tombstones = hidden(request.selection, request.stop);
  request.selection.times = unexpired_times(request.selection, tombstones);
  return std::make_unique<LocalScan>(snapshot_, means_, std::move(request), std::move(tombstones));
}

Chunk LocalView::search(const Snapshot& snapshot, const EdgeRequest& request, const Tombstones& hidden) const {
  if (!snapshot.times().overlaps(request.selection.times)) return {};
  return search_edge(request, *snapshot.table, means_.memory, [&](ScanRequest part) {
    part.selection.times = unexpired_times(part.selection, hidden);
    return std::make_unique<LocalScan>(snapshot, means_, std::move(part), hidden);
  });
}

Chunk LocalView::unlimited_edge(const EdgeRequest& request) const { return search(snapshot_, request, {}); }

Chunk LocalView::newest(const EdgeRequest& request) const {
  const PlacedSelection selection(request.selection);
  std::vector<uint32_t> missing;
  std::vector<Chunk> parts;
  parts.push_back(newest_.get(snapshot_, selection, missing));
  if (!missing.empty()) {
    EdgeRequest whole{.selection = {{}, ids_of(*snapshot_.table->columns()), {}}, .stop = request.stop};
    for (const uint32_t place : missing) whole.selection.sensors.push_back(selection.sensors[place]);
    Chunk& found = parts.emplace_back(search(snapshot_.flushed_only(), whole, {}));
    newest_.put(snapshot_, whole.selection.sensors, found);
    move_into(selection, missing, found);
  }
  for (const Snapshot::Unflushed& part : snapshot_.unflushed) {
    parts.push_back(newest_unflushed(*part.memtable, part.extent, snapshot_.table->id(), selection));
  }
  Chunk chunk = merge_chunks(std::move(parts));
  keep_edge(chunk, EdgeRequest::End::Newest, 1);

  Tombstones too_old = expired(selection.columns);
  if (selection.times.first > kMinTime) {
    too_old.push_back(std::make_shared<Tombstone>(
        Tombstone{.columns = selection.columns, .times = {kMinTime, selection.times.first - 1}}));
  }
  std::vector<const Tombstone*> plain;
  for (const auto& tombstone : too_old) plain.push_back(tombstone.get());
  bury(plain, selection, chunk);
  return chunk;
}

Chunk LocalView::edge(const EdgeRequest& request) const {
  // No version limit can hide the very newest cell.
  if (request.end == EdgeRequest::End::Newest && request.versions == 1 &&
      request.selection.times.last >= snapshot_.times().last) {
    return newest(request);
  }
  return search(snapshot_, request, hidden(request.selection, request.stop));
}

}  // namespace weft
