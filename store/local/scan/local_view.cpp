#include "store/local/scan/local_view.hpp"

#include "store/local/scan/local_scan.hpp"
#include "store/view/edges.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

/// Filling the cache reads columns that were not asked for, so their text may take only a little of the query's memory.
size_t most_text_bytes_for_cache(const MemoryPool& pool) { return pool.capacity_bytes() / 8; }

/// The times that are left once retention has taken from all of `selection`'s columns alike.
TimeRange unexpired_times(const Selection& selection, const Tombstones& hidden) {
  std::vector<const Tombstone*> expired;
  for (const auto& tombstone : hidden) {
    if (tombstone->spans.empty()) expired.push_back(tombstone.get());
  }
  std::ranges::sort(expired, std::greater(), [](const Tombstone* tombstone) { return tombstone->times.last; });
  ColumnSet columns;
  for (const Tombstone* tombstone : expired) {
    columns.add(ColumnSet::of(tombstone->columns));
    if (columns.contains(ColumnSet::of(selection.columns)))
      return selection.times.intersection({tombstone->times.last + 1, kMaxTime});
  }
  return selection.times;
}

}  // namespace

LocalView::LocalView(Snapshot snapshot, ScanResources resources, NewestCache& newest, Time now)
    : CatalogView(snapshot.catalog, now, resources.memory, snapshot.shared_settings()),
      snapshot_(std::move(snapshot)),
      resources_(resources),
      newest_(newest) {}

std::unique_ptr<Scan> LocalView::scan_under(Tombstones hidden, ScanRequest request) const {
  request.selection.times = unexpired_times(request.selection, hidden);
  return std::make_unique<LocalScan>(snapshot_, resources_, std::move(request), std::move(hidden));
}

Chunk LocalView::search(const Snapshot& snapshot, const EdgeRequest& request, const Tombstones& hidden,
                        size_t most_text_bytes) const {
  if (!snapshot.times().overlaps(request.selection.times)) return {};
  return search_edge(request, *snapshot.catalog.state, resources_.memory, most_text_bytes, [&](ScanRequest part) {
    part.selection.times = unexpired_times(part.selection, hidden);
    return std::make_unique<LocalScan>(snapshot, resources_, std::move(part), hidden);
  });
}

Chunk LocalView::unlimited_edge(const EdgeRequest& request) const { return search(snapshot_, request, {}); }

Chunk LocalView::fetch_newest(const EdgeRequest& request, const IndexedSelection& selection,
                              std::span<const uint32_t> sensors) const {
  EdgeRequest whole{.selection = {{}, catalog().table->columns().ids(), {}}, .stop = request.stop};
  for (const uint32_t position : sensors) whole.selection.sensors.push_back(selection.sensors[position]);
  const Tombstones expired = expired_cells(*this, settings(), whole.selection.columns);
  Chunk found;
  try {
    found = search(snapshot_.flushed_only(), whole, expired, most_text_bytes_for_cache(memory()));
    newest_.put(snapshot_, whole.selection, found);
  } catch (const Error& error) {
    if (error.fault() != Fault::TooLarge) throw;
    // The cache wants all the columns, but what was asked for may yet fit.
    whole.selection.columns = selection.columns;
    whole.needs_text = request.needs_text;
    found = search(snapshot_.flushed_only(), whole, expired);
  }
  for (uint32_t& sensor : found.sensors) sensor = sensors[sensor];
  for (Column& column : found.columns)
    column.position = selection.column_positions.of(whole.selection.columns[column.position]);
  std::erase_if(found.columns, [](const Column& column) { return column.position == kNoPosition; });
  std::ranges::sort(found.columns, {}, &Column::position);
  return found;
}

Chunk LocalView::newest(const EdgeRequest& request) const {
  const IndexedSelection selection(request.selection);
  std::vector<uint32_t> missing;
  std::vector<Chunk> parts;
  parts.push_back(newest_.get(snapshot_, selection, missing));
  if (!missing.empty()) parts.push_back(fetch_newest(request, selection, missing));
  for (const Snapshot::Unflushed& part : snapshot_.unflushed) {
    if (part.memtable) parts.push_back(newest_unflushed(*part.memtable, part.extent, catalog(), selection));
  }
  if (!request.needs_text) std::ranges::for_each(parts, drop_text);
  Chunk chunk = merge_chunks(std::move(parts));
  keep_edge(chunk, EdgeRequest::End::Newest, 1);

  Tombstones too_old = expired_cells(*this, settings(), selection.columns);
  if (selection.times.first > kMinTime) {
    too_old.push_back(std::make_shared<Tombstone>(
        Tombstone{.columns = selection.columns, .times = {kMinTime, selection.times.first - 1}}));
  }
  std::vector<const Tombstone*> plain;
  for (const auto& tombstone : too_old) plain.push_back(tombstone.get());
  apply_tombstones(plain, selection, chunk);
  return chunk;
}

Chunk LocalView::edge(const EdgeRequest& request) const {
  if (!summaries_.may_have_lasting(request.selection.times)) return edge_of_readings(request);
  std::vector<Chunk> parts;
  parts.push_back(edge_of_readings(request));
  parts.push_back(summaries_.edge(request, request.end == EdgeRequest::End::Newest ? parts[0] : Chunk{}));
  Chunk chunk = merge_chunks(std::move(parts));
  keep_edge(chunk, request.end, request.versions);
  return chunk;
}

Chunk LocalView::edge_of_readings(const EdgeRequest& request) const {
  // No version limit can hide the very newest cell.
  if (request.end == EdgeRequest::End::Newest && request.versions == 1 &&
      request.selection.times.last >= snapshot_.times().last) {
    return newest(request);
  }
  return search(snapshot_, request, hidden_cells(*this, settings(), request.selection, request.stop));
}

}  // namespace weft
