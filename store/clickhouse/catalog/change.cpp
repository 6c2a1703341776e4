#include "store/clickhouse/catalog/change.hpp"

#include "store/catalog/changes.hpp"

namespace weft::clickhouse::change {
namespace {

std::string encode(Kind kind, const TableName& table, uint64_t life, const ByteWriter& body = {}) {
  ByteWriter out;
  out.fixed(kind);
  out.text(table.space);
  out.text(table.table);
  out.varint(life);
  out.text(body.view());
  return std::string(out.view());
}

ByteWriter sensor_columns(std::string_view sensor, const auto& columns, auto name_of) {
  ByteWriter body;
  body.text(sensor);
  body.varint(columns.size());
  for (const auto column : columns) body.text(name_of(column));
  return body;
}

ByteWriter sensor_columns(const TableCatalog& table, SensorId sensor, std::span<const ColumnId> columns) {
  return sensor_columns(table.sensors().name(sensor), columns, [&](ColumnId id) { return table.columns().name(id); });
}

ByteWriter one_number(uint64_t number) {
  ByteWriter body;
  body.varint(number);
  return body;
}

}  // namespace

Decoded read(ByteReader& in) {
  const auto kind = in.fixed<Kind>();
  expect(kind >= Kind::SensorColumns && kind <= Kind::Purged, "a catalog change that this weftd knows");
  return {kind, {std::string(in.text()), std::string(in.text())}, in.varint(), in.text()};
}

std::string add_namespace(const std::string& space) { return encode(Kind::Namespace, {space, ""}, 0); }

std::string drop_namespace(const std::string& space) { return encode(Kind::DropNamespace, {space, ""}, 0); }

std::string drop_table(const TableName& table, uint64_t life) { return encode(Kind::DropTable, table, life); }

std::string set_settings(const TableName& table, uint64_t life, const TableSettings& settings) {
  ByteWriter body;
  write_settings(settings, body);
  return encode(Kind::Settings, table, life, body);
}

std::string set_units(const TableName& table, uint64_t life, const Units& changes) {
  ByteWriter body;
  for (const auto& [column, unit] : changes) {
    body.text(column);
    body.text(unit);
  }
  return encode(Kind::Units, table, life, body);
}

std::string set_attributes(const TableName& table, uint64_t life, std::string_view sensor,
                           std::span<const AttributeChange> changes) {
  ByteWriter body;
  body.text(sensor);
  for (const AttributeChange& one : changes) write_attribute_change(one, body);
  return encode(Kind::Attributes, table, life, body);
}

std::string add_sensor_columns(const TableName& table, uint64_t life, std::string_view sensor,
                               std::span<const std::string_view> columns) {
  return encode(Kind::SensorColumns, table, life, sensor_columns(sensor, columns, std::identity{}));
}

std::string add_sensor_columns(const TableCatalog& table, uint64_t life, SensorId sensor,
                               std::span<const ColumnId> columns) {
  return encode(Kind::SensorColumns, table.name(), life, sensor_columns(table, sensor, columns));
}

std::string retire(const TableCatalog& table, uint64_t life, SensorId sensor, std::span<const ColumnId> columns) {
  return encode(Kind::Retire, table.name(), life, sensor_columns(table, sensor, columns));
}

std::string erase(const TableName& table, uint64_t life, const NamedRange& range) {
  ByteWriter body;
  range.write(body);
  return encode(Kind::Erase, table, life, body);
}

std::string note_overwritten(const TableName& table, uint64_t life, const NamedRange& range, Version version) {
  ByteWriter body = one_number(version);
  range.write(body);
  return encode(Kind::Overwritten, table, life, body);
}

std::string note_purged(const TableName& table, uint64_t life, Version version) {
  return encode(Kind::Purged, table, life, one_number(version));
}

std::string count_deleted(const TableName& table, uint64_t life, uint64_t cells) {
  return encode(Kind::Deleted, table, life, one_number(cells));
}

}  // namespace weft::clickhouse::change
