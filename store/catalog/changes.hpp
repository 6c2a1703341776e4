#pragma once

#include "store/catalog/table_catalog.hpp"
#include "store/disk/bytes.hpp"

// Changes to the catalog, as the log and the catalog's files hold them. `Catalog::apply` reads them.

namespace weft {

/// The numbers are stored on disk. From `Table` on, a change starts with its table's id.
enum class Change : uint8_t {
  Namespace = 1,
  DropNamespace = 2,
  UsedTableIds = 3,
  Table = 4,
  DropTable = 5,
  Settings = 6,
  Column = 7,
  Sensor = 8,
  AddSensorColumns = 9,
  RemoveSensorColumns = 10,
  Attribute = 11,
  AliveUntil = 12,
  Forget = 13,
  Unit = 14,
};

class ChangeWriter {
 public:
  explicit ChangeWriter(ByteWriter& out) : out_(out) {}

  /// `Namespace` or `DropNamespace`.
  void space(Change change, std::string_view name);
  void used_table_ids(uint32_t count);
  void table(TableId table, const TableName& name);
  void drop_table(TableId table);
  void settings(TableId table, const TableSettings& settings);
  void unit(TableId table, std::string_view column, std::string_view unit);
  template <CatalogId Id>
  void name(TableId table, Id id, std::string_view text) {
    start(std::same_as<Id, SensorId> ? Change::Sensor : Change::Column, table);
    out_.id(id);
    out_.text(text);
  }
  /// `AddSensorColumns` or `RemoveSensorColumns`.
  void sensor_columns(Change change, TableId table, SensorId sensor, const ColumnSet& columns);
  void attribute(TableId table, SensorId sensor, const AttributeChange& change);
  void alive_until(TableId table, SensorId sensor, Time time);
  void forget(TableId table, const RetiredNames& names);

 private:
  void start(Change change, TableId table);

  ByteWriter& out_;
};

void write_settings(const TableSettings& settings, ByteWriter& out);
void write_column_set(const ColumnSet& columns, ByteWriter& out);
void write_attribute_change(const AttributeChange& change, ByteWriter& out);

TableSettings read_settings(ByteReader& in);
ColumnSet read_column_set(ByteReader& in);
AttributeChange read_attribute_change(ByteReader& in);
RetiredNames read_retired_names(ByteReader& in);

}  // namespace weft
