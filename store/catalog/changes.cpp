#include "store/catalog/changes.hpp"

namespace weft {
namespace {

template <typename Number>
void write_optional(std::optional<Number> number, ByteWriter& out) {
  out.varint(number ? static_cast<uint64_t>(*number) + 1 : 0);
}

template <typename Number>
std::optional<Number> read_optional(ByteReader& in) {
  const uint64_t stored = in.varint();
  return stored == 0 ? std::nullopt : std::optional(static_cast<Number>(stored - 1));
}

/// They ascend, so their differences are short.
template <typename Id>
void write_ids(const std::vector<Id>& ids, ByteWriter& out) {
  out.varint(ids.size());
  uint32_t previous = 0;
  for (const Id id : ids) out.varint(number_of(id) - std::exchange(previous, number_of(id)));
}

template <typename Id>
std::vector<Id> read_ids(ByteReader& in) {
  std::vector<Id> ids(in.count());
  uint32_t number = 0;
  for (Id& id : ids) id = Id{number += in.varint_up_to(INT32_MAX - number)};
  return ids;
}

}  // namespace

void ChangeWriter::start(Change change, TableId table) {
  out_.fixed(change);
  out_.id(table);
}

void ChangeWriter::space(Change change, std::string_view name) {
  out_.fixed(change);
  out_.text(name);
}

void ChangeWriter::used_table_ids(uint32_t count) { start(Change::UsedTableIds, TableId{count}); }

void ChangeWriter::table(TableId table, const TableName& name) {
  start(Change::Table, table);
  out_.text(name.space);
  out_.text(name.table);
}

void ChangeWriter::drop_table(TableId table) { start(Change::DropTable, table); }

void ChangeWriter::settings(TableId table, const TableSettings& settings) {
  start(Change::Settings, table);
  write_settings(settings, out_);
}

void ChangeWriter::unit(TableId table, std::string_view column, std::string_view unit) {
  start(Change::Unit, table);
  out_.text(column);
  out_.text(unit);
}

void write_settings(const TableSettings& settings, ByteWriter& out) {
  write_optional(settings.retention, out);
  out.varint(settings.max_future);
  out.varint(settings.strict ? 1 : 0);
  out.varint(settings.families.size());
  for (const auto& [name, family] : settings.families) {
    out.text(name);
    write_optional(family.retention, out);
    write_optional(family.max_versions, out);
    out.fixed(family.column_order);
  }
}

TableSettings read_settings(ByteReader& in) {
  TableSettings settings;
  settings.retention = read_optional<Duration>(in);
  settings.max_future = static_cast<Duration>(in.varint_up_to(kMaxTime));
  settings.strict = in.varint() != 0;
  for (size_t left = in.count(); left > 0; --left) {
    FamilySettings& family = settings.families[std::string(in.text())];
    family.retention = read_optional<Duration>(in);
    family.max_versions = read_optional<uint32_t>(in);
    family.column_order = static_cast<ColumnOrder>(in.varint_up_to(static_cast<uint64_t>(ColumnOrder::TimeUuid)));
  }
  return settings;
}

void ChangeWriter::sensor_columns(Change change, TableId table, SensorId sensor, const ColumnSet& columns) {
  start(change, table);
  out_.id(sensor);
  write_column_set(columns, out_);
}

void write_column_set(const ColumnSet& columns, ByteWriter& out) {
  out.varint(columns.words.size());
  for (const uint64_t word : columns.words) out.varint(word);
}

ColumnSet read_column_set(ByteReader& in) {
  ColumnSet columns;
  columns.words.resize(in.count());
  expect(!columns.words.empty(), "a set of columns");
  for (uint64_t& word : columns.words) word = in.varint();
  return columns;
}

void ChangeWriter::attribute(TableId table, SensorId sensor, const AttributeChange& change) {
  start(Change::Attribute, table);
  out_.id(sensor);
  write_attribute_change(change, out_);
}

void write_attribute_change(const AttributeChange& change, ByteWriter& out) {
  out.text(change.name);
  out.varint(change.value ? 1 : 0);
  if (change.value) out.text(*change.value);
}

AttributeChange read_attribute_change(ByteReader& in) {
  AttributeChange change{std::string(in.text()), std::nullopt};
  if (in.varint() != 0) change.value = in.text();
  return change;
}

void ChangeWriter::alive_until(TableId table, SensorId sensor, Time time) {
  start(Change::AliveUntil, table);
  out_.id(sensor);
  out_.signed_varint(time);
}

void ChangeWriter::forget(TableId table, const RetiredNames& names) {
  start(Change::Forget, table);
  write_ids(names.sensors, out_);
  write_ids(names.columns, out_);
}

RetiredNames read_retired_names(ByteReader& in) { return {read_ids<SensorId>(in), read_ids<ColumnId>(in)}; }

}  // namespace weft
