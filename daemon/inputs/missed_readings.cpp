#include "daemon/inputs/missed_readings.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace weft {
namespace {

/// A replay's relative times count from 1970, and so does the clock of a device that has not set it.
constexpr Time kEarliestOwnTime = 366 * kDay;

/// Null for a table that does not exist.
std::shared_ptr<const TableView> view_of(Store& store, const TableName& table) {
  try {
    return store.read(table);
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound) throw;
    return nullptr;
  }
}

/// The names of the columns in which `sensor` has a value at `time`.
std::set<std::string_view> stored_columns(const TableView* view, std::string_view sensor, Time time) {
  if (view == nullptr) return {};
  const std::vector<SensorId> sensors = view->sensors({.ids = {std::string(sensor)}});
  if (sensors.empty()) return {};
  const std::vector<ColumnId> columns = view->columns_of(sensors);
  const Chunk row = view->edge({.selection = {sensors, columns, {time, time}}});
  std::set<std::string_view> names;
  for (const Column& column : row.columns) names.insert(view->column_name(columns[column.position]));
  return names;
}

/// Gives the slot in one batch of a name in another, adding it on first use.
class CopiedNames {
 public:
  CopiedNames(const Batch& from, Batch& to) : from_(from), to_(to) {}

  uint32_t sensor(uint32_t slot) { return copy(from_.sensors()[slot], sensors_[slot], &Batch::add_sensor); }
  uint32_t column(uint32_t slot) { return copy(from_.columns()[slot], columns_[slot], &Batch::add_column); }

 private:
  using Slot = std::optional<uint32_t>;

  uint32_t copy(const Batch::Name& name, Slot& slot, uint32_t (Batch::*add)(uint32_t, std::string_view)) {
    Slot& table = tables_[name.table];
    if (!table) table = to_.add_table(from_.tables()[name.table]);
    if (!slot) slot = (to_.*add)(*table, from_.name_text(name));
    return *slot;
  }

  const Batch& from_;
  Batch& to_;
  std::map<uint32_t, Slot> tables_;
  std::map<uint32_t, Slot> sensors_;
  std::map<uint32_t, Slot> columns_;
};

}  // namespace

void copy_missed_readings(const Batch& replayed, Time seen_until, Store& store, Batch& missed) {
  std::map<uint32_t, std::shared_ptr<const TableView>> views;
  CopiedNames names(replayed, missed);
  for (const Batch::Row& row : replayed.rows()) {
    if (row.time <= std::max(seen_until, kEarliestOwnTime)) continue;
    const Batch::Name& sensor = replayed.sensors()[row.sensor];
    if (!views.contains(sensor.table)) views[sensor.table] = view_of(store, replayed.tables()[sensor.table]);
    const auto stored = stored_columns(views[sensor.table].get(), replayed.name_text(sensor), row.time);
    const auto fields = replayed.fields(replayed.layouts()[row.layout]);
    for (size_t cell = 0; cell < fields.size(); ++cell) {
      const uint32_t column = fields[cell].column();
      if (stored.contains(replayed.name_text(replayed.columns()[column]))) continue;
      missed.add_cell(names.column(column), replayed.value(row, cell));
    }
    missed.end_row(names.sensor(row.sensor), row.time, row.line);
  }
}

}  // namespace weft
