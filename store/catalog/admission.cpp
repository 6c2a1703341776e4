#include "store/catalog/admission.hpp"

#include "store/catalog/joined_layouts.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

constexpr uint32_t kUnknown = UINT32_MAX;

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
    sensors_.push_back(table == nullptr ? 0 : table->sensors().guess(batch.name_text(sensor)));
  }
  for (size_t slot = 0; slot < sensors_.size(); ++slot) {
    const Batch::Name& sensor = batch.sensors()[slot];
    const TableCatalog* const table = tables_[sensor.table].catalog.get();
    if (table == nullptr || !table->sensors().is_named(sensors_[slot], batch.name_text(sensor)))
      sensors_[slot] = kUnknown;
  }
}

/// Settles what the table's settings say of a layout, and changes nothing.
void Admission::check(const Batch& batch, uint32_t slot, uint32_t table_slot, Moment moment) {
  const TableSettings& settings = *tables_[table_slot].settings;
  Layout& layout = layouts_[slot];
  layout.is_checked = true;
  layout.table = table_slot;
  layout.times = {kMinTime, shifted(moment.now, settings.max_future)};
  if (!settings.strict && !settings.retention && settings.families.empty()) return;

  // A row is let in while any of its cells is within its family's retention.
  layout.times.first = kMaxTime;
  for (const Field field : batch.fields(batch.layouts()[slot])) {
    const std::string_view column = batch.name_text(batch.columns()[field.column()]);
    const std::string_view family = family_of(column);
    const auto retention = settings.of_family(family).retention;
    layout.times.first =
        std::min(layout.times.first, retention ? shifted(moment.retention_now, -*retention) : kMinTime);
    if (settings.strict && !settings.families.contains(family)) {
      layout.refusal =
          reason("table {} is strict, and the family {} of column {} is not declared; add it to the table's families",
                 in_quotes(batch.tables()[table_slot].table), in_quotes(family), in_quotes(column));
    }
  }
}

Admission::Reason Admission::refuse_time(const Batch& batch, Layout& layout, Time time, Moment moment) {
  Table& table = tables_[layout.table];
  const std::string& name = batch.tables()[layout.table].table;
  if (time > layout.times.last) {
    if (!table.too_new) {
      table.too_new = reason(
          "its time is further ahead than the max_future of table {}, {}; check the sender's clock and precision",
          in_quotes(name), format_duration(table.settings->max_future));
    }
    return table.too_new;
  }
  if (!layout.too_old) {
    layout.too_old = reason("its time is older than the retention of table {}, {}", in_quotes(name),
                            format_duration(moment.retention_now - layout.times.first));
  }
  return layout.too_old;
}

Admission::Reason Admission::no_room(Table& table) {
  if (!table.no_room) {
    const std::string_view advice = "raise `memory`, or drop tables that are not needed";
    if (table.catalog && table.catalog->sensors().size() > 0) {
      table.no_room = reason(
          "the memory budget has no room for new names, and table {} has {} sensors; the attribute with the most "
          "values is {}: send it as a field if it does not identify a sensor, {}",
          in_quotes(table.catalog->name().table), table.catalog->sensors().size(),
          in_quotes(table.catalog->attributes().most_varied_name()), advice);
    } else {
      table.no_room = reason("the memory budget has no room for new names; {}", advice);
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
    if (!catalog_.has_room()) {
      layout.refusal = no_room(table);
      return;
    }
    table.catalog = catalog_.add_table(table_name);
  }

  const std::span<const Field> fields = batch.fields(batch.layouts()[slot]);
  const auto name_of_field = [&](Field field) { return batch.name_text(batch.columns()[field.column()]); };
  const auto is_new = [&](Field field) {
    ColumnId& column = columns_[field.column()];
    if (column == kUnknown) column = table.catalog->find_column(name_of_field(field)).value_or(kUnknown);
    return column == kUnknown;
  };
  // A refused row must not use up columns, so they are counted before any is added.
  if (const size_t added = std::ranges::count_if(fields, is_new);
      added > 0 && table.catalog->column_count() + added > limits_.table_columns) {
    layout.refusal = reason("the new column {} would take table {} past its limit of {} columns",
                            in_quotes(name_of_field(*std::ranges::find_if(fields, is_new))),
                            in_quotes(table_name.table), limits_.table_columns);
    return;
  }
  for (const Field field : fields) {
    if (is_new(field)) columns_[field.column()] = catalog_.add_column(*table.catalog, name_of_field(field));
    layout.columns.add(columns_[field.column()]);
  }
  layout.is_resolved = true;
}

inline Admission::Reason Admission::prepare(const Batch& batch, const Batch::Row& row, Moment moment) {
  Layout& layout = layouts_[row.layout];
  if (!layout.is_checked) check(batch, row.layout, batch.sensors()[row.sensor].table, moment);
  if (!layout.times.contains(row.time)) return refuse_time(batch, layout, row.time, moment);
  if (!layout.is_resolved && !layout.refusal) resolve(batch, row.layout);
  if (layout.refusal) return layout.refusal;

  const TableCatalog& table = *tables_[layout.table].catalog;
  SensorId& sensor = sensors_[row.sensor];
  if (sensor == kUnknown) {
    const std::string_view name = batch.name_text(batch.sensors()[row.sensor]);
    const auto known = table.sensors().find_as_writer(name);
    if (!known && !catalog_.has_room()) return no_room(tables_[layout.table]);
    sensor = known ? *known : catalog_.add_sensor(table, name);
  }
  table.sensors().at(sensor).last_memtable = moment.memtable;
  if (!table.has_columns(sensor, layout.columns)) catalog_.add_sensor_columns(table, sensor, layout.columns);
  return nullptr;
}

void Admission::write_layout(const Batch& batch, std::span<const uint32_t> slots, RowsWriter& writer) {
  const Layout& first = layouts_[slots[0]];
  if (!first.is_resolved) return writer.add_layout(0, {});
  fields_.clear();
  for (const uint32_t slot : slots) {
    for (const Field field : batch.fields(batch.layouts()[slot])) {
      fields_.push_back(Field::of(columns_[field.column()], field.type()));
    }
  }
  writer.add_layout(tables_[first.table].catalog->id(), fields_);
}

std::vector<RefusedRow> Admission::admit(const Batch& batch, Moment moment, ByteWriter& out) {
  find_known_names(batch);
  layouts_.resize(batch.layouts().size());
  columns_.assign(batch.columns().size(), kUnknown);

  std::vector<RefusedRow> refused;
  RowsWriter writer(out);
  JoinedLayouts joined(batch);
  const std::span<const Batch::Row> rows = batch.rows();
  // Rows are joined only once each is let in, so that a refusal costs no other reading.
  uint32_t first = 0;  // Of the rows that are let in, and not yet written.
  const auto write_up_to = [&](uint32_t end) {
    if (first < end) {
      const Batch::Row& row = rows[first];
      const size_t values_end = rows[end - 1].first_value + batch.layouts()[rows[end - 1].layout].size;
      writer.add_row(joined.slot_of(rows.subspan(first, end - first)), sensors_[row.sensor], row.time,
                     batch.values().subspan(row.first_value, values_end - row.first_value));
    }
    first = end;
  };
  for (uint32_t number = 0; number < rows.size(); ++number) {
    const Batch::Row& row = rows[number];
    if (Reason refusal = prepare(batch, row, moment)) {
      write_up_to(number);
      refused.push_back({first++, std::move(refusal)});
    } else if (row.sensor != rows[first].sensor || row.time != rows[first].time ||
               number - first == JoinedLayouts::kMostRows) {
      write_up_to(number);
    }
  }
  write_up_to(rows.size());
  writer.end_rows(batch.strings(), layouts_.size() + joined.size());
  for (uint32_t slot = 0; slot < layouts_.size(); ++slot) write_layout(batch, {&slot, 1}, writer);
  for (size_t number = 0; number < joined.size(); ++number) write_layout(batch, joined.parts(number), writer);
  tables_.clear();
  layouts_.clear();
  return refused;
}

}  // namespace weft
