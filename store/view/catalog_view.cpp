#include "store/view/catalog_view.hpp"

namespace weft {
namespace {

/// How many cells to look for at a time, when finding surplus versions.
constexpr size_t kVersionCells = 32768;

}  // namespace

CatalogView::CatalogView(std::shared_ptr<const TableCatalog> table, Time now)
    : table_(std::move(table)), now_(now), settings_(table_->settings()), columns_(table_->columns()) {}

std::vector<SensorId> CatalogView::sensors(const SensorSelector& selector) const { return table_->select(selector); }

std::string_view CatalogView::sensor_name(SensorId sensor) const { return table_->sensors().name(sensor); }

std::vector<Attribute> CatalogView::attributes(SensorId sensor) const { return table_->attributes().of(sensor); }

std::vector<std::string> CatalogView::attribute_names() const { return table_->attributes().names(); }

std::vector<ColumnId> CatalogView::columns_of(std::span<const SensorId> sensors) const {
  ColumnSet all;
  for (const SensorId sensor : sensors) all.add(table_->columns_of(sensor));
  std::vector<ColumnId> ids = all.list();
  std::erase_if(ids, [this](ColumnId column) { return column >= columns_->size(); });  // Newer than this view.
  return ids;
}

Tombstones CatalogView::expired(std::span<const ColumnId> columns) const {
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

Tombstones CatalogView::surplus_versions(const Selection& selection, const std::stop_token& stop) const {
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
          unlimited_edge({{{some.begin(), some.end()}, ids, {}}, EdgeRequest::End::Newest, limit + 1, stop});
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

Tombstones CatalogView::hidden(const Selection& selection, const std::stop_token& stop) const {
  Tombstones tombstones = expired(selection.columns);
  std::ranges::move(surplus_versions(selection, stop), std::back_inserter(tombstones));
  return tombstones;
}

}  // namespace weft
