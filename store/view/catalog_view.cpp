#include "store/view/catalog_view.hpp"

#include "store/model/buckets.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

/// How many sensors, and how many of their cells, to look for at a time.
constexpr size_t kSensorsAtOnce = 4096;
constexpr size_t kCellsAtOnce = 32768;
constexpr Duration kDamageRecheck = kHour;

}  // namespace

CatalogView::CatalogView(CatalogSnapshot catalog, Time now, MemoryPool& memory,
                         std::shared_ptr<const TableSettings> settings)
    : catalog_(std::move(catalog)), settings_(std::move(settings)), now_(now), memory_(memory) {
  if (!settings_) settings_ = catalog_.state->settings();
}

void CatalogView::look_for(std::span<const SensorId> sensors, const std::stop_token& stop,
                           std::vector<Liveness>& found) const {
  const TableState& state = *catalog_.state;
  ColumnSet columns;
  for (const SensorId sensor : sensors) columns.add(state.columns_of(sensor));
  const Selection selection{{sensors.begin(), sensors.end()}, columns.list(), {}};
  Chunk newest;
  try {
    newest = edge({.selection = selection, .stop = stop, .needs_text = false});
  } catch (const Error& error) {
    if (error.fault() != Fault::Corrupt) throw;
    if (sensors.size() == 1) return found.push_back({sensors[0], columns, shifted(now_, kDamageRecheck)});
    look_for(sensors.first(sensors.size() / 2), stop, found);
    return look_for(sensors.subspan(sensors.size() / 2), stop, found);
  }

  const size_t start = found.size();
  for (const SensorId sensor : sensors) found.push_back({sensor});
  for (const Column& column : newest.columns) {
    const ColumnId id = selection.columns[column.position];
    const std::optional<SummarySettings>& summary = settings().summary;
    const auto retention = summary ? summary->retention : settings().of_family(family_of(column_name(id))).retention;
    for (const uint32_t row : column.rows) {
      Liveness& liveness = found[start + newest.sensors[row]];
      liveness.columns.add(id);
      const Time time = summary ? Buckets::of_width(summary->every).of(newest.times[row]).last : newest.times[row];
      if (retention) liveness.alive_until = std::min(liveness.alive_until, shifted(time, *retention));
    }
  }
}

std::vector<Liveness> CatalogView::look_for(std::vector<SensorId> sensors, const std::stop_token& stop) const {
  std::ranges::sort(sensors, {}, [this](SensorId sensor) { return sensor_name(sensor); });
  std::vector<Liveness> found;
  for (std::span<const SensorId> rest = sensors; !rest.empty();) {
    size_t count = 0;
    for (size_t cells = 0; count < std::min(rest.size(), kSensorsAtOnce) && cells < kCellsAtOnce; ++count) {
      cells += catalog_.state->columns_of(rest[count]).size();
    }
    look_for(rest.first(count), stop, found);
    rest = rest.subspan(count);
  }
  return found;
}

void CatalogView::settle_doubts(std::span<const SensorId> sensors) const {
  std::vector<SensorId> asked;
  const auto ask = [&] {
    for (Liveness& found : look_for(std::exchange(asked, {}), {})) {
      const bool has_all = found.columns.contains(catalog_.state->columns_of(found.sensor));
      Finding& finding = findings_[number_of(found.sensor)];
      finding = has_all ? Finding::AllColumns : found.columns.empty() ? Finding::NoColumns : Finding::SomeColumns;
      if (finding == Finding::SomeColumns) some_columns_.emplace(found.sensor, std::move(found.columns));
    }
  };
  for (const SensorId sensor : sensors) {
    if (catalog_.state->alive_until(sensor) >= now_) continue;
    if (number_of(sensor) >= findings_.size()) findings_.resize(number_of(sensor) + 1);
    if (findings_[number_of(sensor)] == Finding::NotAsked) asked.push_back(sensor);
    if (asked.size() == kSensorsAtOnce) ask();
  }
  ask();
}

ColumnSet CatalogView::settled_columns_of(SensorId sensor) const {
  const Finding finding = number_of(sensor) < findings_.size() ? findings_[number_of(sensor)] : Finding::NotAsked;
  if (finding == Finding::NoColumns) return {};
  return finding == Finding::SomeColumns ? some_columns_.at(sensor) : catalog_.state->columns_of(sensor);
}

std::vector<SensorId> CatalogView::sensors(const SensorSelector& selector) const {
  std::vector<SensorId> chosen = catalog_.table->select(selector, *catalog_.state);
  if (!has_doubts()) return chosen;
  const std::lock_guard guard(mutex_);
  settle_doubts(chosen);
  std::erase_if(chosen, [this](SensorId sensor) { return settled_columns_of(sensor).empty(); });
  return chosen;
}

size_t CatalogView::count_sensors() const { return has_doubts() ? sensors({}).size() : catalog_.state->sensor_count(); }

std::vector<ColumnId> CatalogView::columns_of(std::span<const SensorId> sensors) const {
  const std::lock_guard guard(mutex_);
  if (has_doubts()) settle_doubts(sensors);
  ColumnSet all;
  for (const SensorId sensor : sensors) all.add(settled_columns_of(sensor));
  return all.list();
}

std::vector<ColumnId> CatalogView::columns() const {
  if (has_doubts()) return TableView::columns();
  std::vector<ColumnId> all = catalog_.table->columns().ids();
  std::erase_if(all, [this](ColumnId column) { return catalog_.state->is_retired(column); });
  return all;
}

std::string_view CatalogView::sensor_name(SensorId sensor) const { return catalog_.table->sensors().name(sensor); }

std::string_view CatalogView::column_name(ColumnId column) const { return catalog_.table->columns().name(column); }

std::optional<ColumnId> CatalogView::find_column(std::string_view name) const {
  const auto column = catalog_.table->columns().find(name);
  return column && !catalog_.state->is_retired(*column) ? column : std::nullopt;
}

std::vector<Attribute> CatalogView::attributes(SensorId sensor) const {
  return catalog_.table->attributes().of(sensor, *catalog_.state);
}

std::vector<std::string> CatalogView::attribute_names() const {
  std::unique_lock lock(mutex_);
  if (attribute_names_) return *attribute_names_;
  lock.unlock();
  size_t emptied = 0;
  std::vector<std::string> names = catalog_.table->attributes().names(*catalog_.state, [&](SensorId sensor) {
    if (catalog_.state->is_retired(sensor)) return false;
    if (!columns_of({&sensor, 1}).empty()) return true;
    constexpr size_t kFewSensors = 8;  // Past these, asking about all at once is cheaper.
    if (++emptied == kFewSensors) static_cast<void>(sensors({}));
    return false;
  });
  lock.lock();
  return attribute_names_.emplace(std::move(names));
}

Selection CatalogView::everything() const {
  return {catalog_.table->select({}, *catalog_.state), catalog_.table->columns().ids(), {}};
}

void fail_as_too_slow(std::string_view what) {
  fail(Fault::Unavailable, "the store needed back the {} that this slow reader held; ask again, for less at a time",
       what);
}

std::unique_ptr<Scan> CatalogView::scan(ScanRequest request) const {
  Tombstones hidden = hidden_cells(*this, settings(), request.selection, request.stop);
  return scan_under(std::move(hidden), std::move(request));
}

}  // namespace weft
