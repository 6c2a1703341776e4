#include "store/catalog/admission.hpp"

#include <algorithm>

#include "store/catalog/layout_rules.hpp"

namespace weft {
namespace {

constexpr SensorId kUnknownSensor{UINT32_MAX};
constexpr ColumnId kUnknownColumn{UINT32_MAX};
constexpr uint32_t kNoLayout = UINT32_MAX;

template <typename... Arguments>
std::shared_ptr<const std::string> reason(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return std::make_shared<const std::string>(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace

/// Known sensors are guessed and then checked in two tight loops, where the processor can wait for many cache misses at
/// once.
void Admission::find_known_names(const Batch& batch) {
  static const auto default_settings = std::make_shared<const TableSettings>();
  for (const TableName& name : batch.tables()) {
    Table& table = tables_.emplace_back(Table{catalog_.find(name)});
    table.settings = table.catalog ? table.catalog->settings() : default_settings;
  }
  sensors_.clear();
  for (const Batch::Name& sensor : batch.sensors()) {
    const TableCatalog* const table = tables_[sensor.table].catalog.get();
    sensors_.push_back(table == nullptr ? kUnknownSensor : table->sensors().guess(batch.name_text(sensor)));
  }
  for (size_t slot = 0; slot < sensors_.size(); ++slot) {
    const Batch::Name& sensor = batch.sensors()[slot];
    const TableCatalog* const table = tables_[sensor.table].catalog.get();
    if (table == nullptr || !table->sensors().is_named(sensors_[slot], batch.name_text(sensor)))
      sensors_[slot] = kUnknownSensor;
  }
}

/// Settles what the table's settings say of a layout, and changes nothing.
void Admission::check(const Batch& batch, uint32_t slot, uint32_t table_slot, Moment moment) {
  const LayoutRules rules(batch, batch.layouts()[slot], batch.tables()[table_slot], *tables_[table_slot].settings,
                          moment.now, moment.retention_now);
  Layout& layout = layouts_[slot];
  layout.is_checked = true;
  layout.table = table_slot;
  layout.times = rules.times;
  layout.shortest_retention = rules.shortest_retention;
  if (rules.refusal) layout.refusal = reason("{}", *rules.refusal);
}

Admission::Reason Admission::refuse_time(const Batch& batch, Layout& layout, Time time, Moment moment) {
  Table& table = tables_[layout.table];
  Reason& shared = time > layout.times.last ? table.too_new : layout.too_old;
  if (!shared) {
    shared = reason(
        "{}", time_refusal(time, layout.times, batch.tables()[layout.table], *table.settings, moment.retention_now));
  }
  return shared;
}

Admission::Reason Admission::lack_of_room(Table& table) {
  if (!table.no_room && !catalog_.has_room()) {
    const std::string_view advice = "raise `memory`, or delete sensors that are not needed";
    if (table.catalog && table.catalog->sensors().size() > 0) {
      table.no_room = reason(
          "{}, and table {} has {} sensors; the attribute with the most "
          "values is {}: send it as a field if it does not identify a sensor, {}",
          kNoRoomForNames, in_quotes(table.catalog->name().table), table.catalog->sensors().size(),
          in_quotes(table.catalog->attributes().most_varied_name()), advice);
    } else {
      table.no_room = reason("{}; {}", kNoRoomForNames, advice);
    }
  }
  return table.no_room;
}

void Admission::resolve(const Batch& batch, uint32_t slot) {
  Layout& layout = layouts_[slot];
  Table& table = tables_[layout.table];
  const TableName& table_name = batch.tables()[layout.table];
  if (!table.catalog) table.catalog = catalog_.find(table_name);  // Another slot may have made it.
  if (!table.catalog) {
    layout.refusal = lack_of_room(table);
    if (layout.refusal) return;
    table.catalog = catalog_.add_table(table_name);
  }

  const std::span<const Field> fields = batch.fields(batch.layouts()[slot]);
  const auto name_of_field = [&](Field field) { return batch.name_text(batch.columns()[field.column()]); };
  const auto is_new = [&](Field field) {
    ColumnId& column = columns_[field.column()];
    if (column == kUnknownColumn) {
      column = table.catalog->columns().find_as_writer(name_of_field(field)).value_or(kUnknownColumn);
    }
    return column == kUnknownColumn;
  };
  // A refused row must not use up columns, so they are counted before any is added.
  const size_t added = std::ranges::count_if(fields, is_new);
  if (added > 0 && table.catalog->columns().size() + added > limits_.table_columns) {
    layout.refusal = reason("the new column {} would take table {} past its limit of {} columns",
                            in_quotes(name_of_field(*std::ranges::find_if(fields, is_new))),
                            in_quotes(table_name.table), limits_.table_columns);
  } else if (added > 0) {
    layout.refusal = lack_of_room(table);
  }
  if (layout.refusal) return;
  for (const Field field : fields) {
    if (is_new(field)) columns_[field.column()] = catalog_.add_column(*table.catalog, name_of_field(field));
    layout.columns.add(columns_[field.column()]);
  }
  layout.is_resolved = true;
}

Admission::Reason Admission::add_names(const Batch& batch, const Batch::Row& row) {
  const Layout& layout = layouts_[row.layout];
  Table& table = tables_[layout.table];
  SensorId& sensor = sensors_[row.sensor];
  const std::string_view name = batch.name_text(batch.sensors()[row.sensor]);
  if (sensor == kUnknownSensor) sensor = table.catalog->sensors().find_as_writer(name).value_or(kUnknownSensor);
  if (table.catalog->state_as_writer().has_columns(sensor, layout.columns)) return nullptr;

  // A known sensor has a bit for each of the first 64 columns already.
  if (sensor == kUnknownSensor ||
      layout.columns.words.size() > table.catalog->state_as_writer().columns_of(sensor).words.size()) {
    if (Reason refusal = lack_of_room(table)) return refusal;
  }
  if (sensor == kUnknownSensor) sensor = catalog_.add_sensor(*table.catalog, name);
  catalog_.add_sensor_columns(*table.catalog, sensor, layout.columns,
                              layout.shortest_retention ? shifted(row.time, *layout.shortest_retention) : kMaxTime);
  return nullptr;
}

inline Admission::Reason Admission::prepare(const Batch& batch, const Batch::Row& row, Moment moment) {
  Layout& layout = layouts_[row.layout];
  if (!layout.is_checked) check(batch, row.layout, batch.sensors()[row.sensor].table, moment);
  if (!layout.times.contains(row.time)) return refuse_time(batch, layout, row.time, moment);
  if (!layout.is_resolved && !layout.refusal) resolve(batch, row.layout);
  if (layout.refusal) return layout.refusal;

  TableCatalog& table = *tables_[layout.table].catalog;
  if (!table.state_as_writer().has_columns(sensors_[row.sensor], layout.columns)) {
    if (Reason refusal = add_names(batch, row)) return refusal;
  }
  table.note_write(sensors_[row.sensor], layout.columns);
  return nullptr;
}

void Admission::write_layout(const Batch& batch, std::span<const uint32_t> slots, RowsWriter& writer) {
  const Layout& first = layouts_[slots[0]];
  if (!first.is_resolved) return writer.add_layout({}, {});
  fields_.clear();
  for (const uint32_t slot : slots) {
    for (const Field field : batch.fields(batch.layouts()[slot])) {
      fields_.push_back(Field::of(number_of(columns_[field.column()]), field.type()));
    }
  }
  writer.add_layout(tables_[first.table].catalog->id(), fields_);
}

std::vector<RefusedRow> Admission::check_rows(const Batch& batch, Moment moment) {
  admitted_layouts_.assign(batch.sensors().size(), kNoLayout);
  std::vector<RefusedRow> refused;
  const std::span<const Batch::Row> rows = batch.rows();
  for (uint32_t number = 0; number < rows.size(); ++number) {
    const Batch::Row& row = rows[number];
    if (admitted_layouts_[row.sensor] == row.layout && layouts_[row.layout].times.contains(row.time)) continue;
    if (Reason refusal = prepare(batch, row, moment)) {
      refused.push_back({number, std::move(refusal)});
    } else {
      admitted_layouts_[row.sensor] = row.layout;
    }
  }
  return refused;
}

void Admission::take_units(const Batch& batch) {
  notes_.units.clear();
  batch.for_each_unit([&](uint32_t slot, std::string_view unit) {
    if (columns_[slot] == kUnknownColumn) return;
    const TableCatalog& table = *tables_[batch.columns()[slot].table].catalog;
    const std::string_view column = batch.name_text(batch.columns()[slot]);
    const Units& known = table.state_as_writer().units();
    if (known.contains(column) || known.size() >= limits_.table_columns || !catalog_.has_room()) return;
    catalog_.set_unit(table, column, unit);
    notes_.units[table.id()].emplace(column, unit);
  });
}

void Admission::take_attributes(const Batch& batch) {
  notes_.labels.clear();
  for (const auto& [slot, name, value] : batch.attributes()) {
    if (admitted_layouts_[slot] == kNoLayout) continue;
    const TableCatalog& table = *tables_[batch.sensors()[slot].table].catalog;
    const std::string* const known = table.state_as_writer().label(sensors_[slot], batch.text(name));
    if (known != nullptr ? *known == batch.text(value) : !catalog_.has_room()) continue;
    notes_.labels.push_back(
        {table.id(), sensors_[slot], {std::string(batch.text(name)), std::string(batch.text(value))}});
    catalog_.change_attribute(table, sensors_[slot], notes_.labels.back().change);
  }
}

void Admission::write_rows(const Batch& batch, std::span<const Batch::Row> rows, JoinedLayouts& joined,
                           RowsWriter& writer) {
  const auto same_key = [](const Batch::Row& row, const Batch::Row& next) {
    return row.sensor == next.sensor && row.time == next.time;
  };
  const auto values_through = [&](const Batch::Row& row) {
    return batch.values().first(row.first_value + batch.layouts()[row.layout].size);
  };
  while (!rows.empty()) {
    size_t size = std::ranges::adjacent_find(rows, same_key) - rows.begin();
    if (size > 0) {
      writer.add_rows(rows.first(size), values_through(rows[size - 1]), sensors_);
    } else {
      while (size < std::min(rows.size(), JoinedLayouts::kMostRows) && same_key(rows[0], rows[size])) ++size;
      Batch::Row row = rows[0];
      row.layout = joined.slot_of(rows.first(size));
      writer.add_rows({&row, 1}, values_through(rows[size - 1]), sensors_);
    }
    rows = rows.subspan(size);
  }
}

std::vector<RefusedRow> Admission::admit(const Batch& batch, Moment moment, ByteWriter& out) {
  find_known_names(batch);
  layouts_.resize(batch.layouts().size());
  columns_.assign(batch.columns().size(), kUnknownColumn);
  std::vector<RefusedRow> refused = check_rows(batch, moment);
  take_units(batch);
  take_attributes(batch);

  // Rows are joined only once each is let in, so that a refusal costs no other reading.
  RowsWriter writer(out);
  JoinedLayouts joined(batch);
  size_t first = 0;
  for (const RefusedRow& refusal : refused) {
    write_rows(batch, batch.rows().subspan(first, refusal.row - first), joined, writer);
    first = refusal.row + 1;
  }
  write_rows(batch, batch.rows().subspan(first), joined, writer);
  writer.end_rows(batch.strings(), layouts_.size() + joined.size());
  for (uint32_t slot = 0; slot < layouts_.size(); ++slot) write_layout(batch, {&slot, 1}, writer);
  for (size_t number = 0; number < joined.size(); ++number) write_layout(batch, joined.parts(number), writer);
  tables_.clear();
  layouts_.clear();
  return refused;
}

}  // namespace weft
