#include "store/local/local_view.hpp"

#include "store/local/scan/edges.hpp"
#include "store/local/scan/local_scan.hpp"

namespace weft {
namespace {

/// How many cells to look for at a time, when finding surplus versions.
constexpr size_t kVersionCells = 32768;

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
    : snapshot_(std::move(snapshot)),
      means_(means),
      newest_(newest),
      now_(now),
      settings_(snapshot_.table->settings()),
      columns_(snapshot_.table->columns()) {}

std::vector<SensorId> LocalView::sensors(const SensorSelector& selector) const {
  return snapshot_.table->select(selector);
}

std::string_view LocalView::sensor_name(SensorId sensor) const { return snapshot_.table->sensors().name(sensor); }

std::vector<Attribute> LocalView::attributes(SensorId sensor) const { return snapshot_.table->attributes().of(sensor); }

std::vector<std::string> LocalView::attribute_names() const { return snapshot_.table->attributes().names(); }

std::vector<ColumnId> LocalView::columns_of(std::span<const SensorId> sensors) const {
  ColumnSet all;
  for (const SensorId sensor : sensors) all.add(snapshot_.table->columns_of(sensor));
  std::vector<ColumnId> ids = all.list();
  std::erase_if(ids, [this](ColumnId column) { return column >= columns_->size(); });  // Newer than this view.
  return ids;
}

Tombstones LocalView::expired(std::span<const ColumnId> columns) const {
  if (!settings_->retention && settings_->families.empty()) return {};
  std::map<Duration, std::vector<ColumnId>> by_retention;
  for (const ColumnId column : columns) {
    if (const auto retention = settings_->of_family(family_of((*columns_)[column])).retention)
      by_retention[*retention].push_back(column);
  }
  Tombstones tombstones;
  for (auto& [retention, ids] : by_retention) {
    const TimeRange times{kMinTime, shifted(shifted(now_, -retention), -1)};
    tombstones.push_back(std::make_shared<Tombstone>(Tombstone{.columns = std::move(ids), .times = times}));
  }
  return tombstones;
}

Tombstones LocalView::surplus_versions(const Selection& selection, const std::stop_token& stop) const {
  if (settings_->families.empty()) return {};
  std::map<uint32_t, std::vector<ColumnId>> by_limit;
  for (const ColumnId column : selection.columns) {
    const auto limit = settings_->of_family(family_of((*columns_)[column])).max_versions;
    if (limit && *limit < UINT32_MAX) by_limit[*limit].push_back(column);
  }
  Tombstones tombstones;
  for (const auto& [limit, ids] : by_limit) {
    std::vector<Tombstone> by_column(ids.size());
    const size_t batch = std::max<size_t>(1, kVersionCells / (ids.size() * (size_t{limit} + 1)));
    for (size_t first = 0; first < selection.sensors.size(); first += batch) {
      const auto some = std::span(selection.sensors).subspan(first, std::min(batch, selection.sensors.size() - first));
      const Chunk newest =
          search(snapshot_, {{{some.begin(), some.end()}, ids, {}}, EdgeRequest::End::Newest, limit + 1, stop}, {});
      for (const Column& column : newest.columns) {
        for (size_t cell = 0; cell + limit < column.size(); ++cell) {
          const uint32_t row = column.rows[cell];
          if (newest.sensors[row] != newest.sensors[column.rows[cell + limit]]) continue;
          by_column[column.id].add(some[newest.sensors[row]], {kMinTime, newest.times[row]});
        }
      }
    }
    for (size_t place = 0; place < ids.size(); ++place) {
      if (by_column[place].spans.empty()) continue;
      by_column[place].columns = {ids[place]};
      by_column[place].sort_spans();
      tombstones.push_back(std::make_shared<Tombstone>(std::move(by_column[place])));
    }
  }
  return tombstones;
}

Tombstones LocalView::hidden(const Selection& selection, const std::stop_token& stop) const {
  Tombstones tombstones = expired(selection.columns);
  std::ranges::move(surplus_versions(selection, stop), std::back_inserter(tombstones));
  return tombstones;
}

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

Chunk LocalView::newest(const EdgeRequest& request) const {
  const PlacedSelection selection(request.selection);
  std::vector<uint32_t> missing;
  std::vector<Chunk> parts;
  parts.push_back(newest_.get(snapshot_, selection, missing));
  if (!missing.empty()) {
    EdgeRequest whole{.selection = {{}, all_columns(*snapshot_.table), {}}, .stop = request.stop};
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
