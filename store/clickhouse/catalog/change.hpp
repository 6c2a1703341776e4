#pragma once

#include "store/clickhouse/catalog/erasure.hpp"

/// Changes to the shared catalog. They speak of names, since each daemon has ids of its own. `Mirror` applies them.
/// A table's life is the version of the last drop of its name.
namespace weft::clickhouse::change {

/// The numbers are stored.
enum class Kind : uint8_t {
  SensorColumns = 1,
  Namespace = 2,
  Settings = 3,
  Attributes = 4,
  Erase = 5,
  DropTable = 6,
  DropNamespace = 7,
  Retire = 8,
  Deleted = 9,
  Units = 10,
  Overwritten = 11,
  Purged = 12,
};

struct Decoded {
  Kind kind;
  TableName table;
  uint64_t life;
  std::string_view body;  ///< The kind's own bytes.
};

/// Takes the next change. Throws Fault::Corrupt.
Decoded read(ByteReader& in);

std::string add_namespace(const std::string& space);
std::string drop_namespace(const std::string& space);
std::string drop_table(const TableName& table, uint64_t life);
std::string set_settings(const TableName& table, uint64_t life, const TableSettings& settings);
std::string set_units(const TableName& table, uint64_t life, const Units& changes);
std::string set_attributes(const TableName& table, uint64_t life, std::string_view sensor,
                           std::span<const AttributeChange> changes);
std::string add_sensor_columns(const TableName& table, uint64_t life, std::string_view sensor,
                               std::span<const std::string_view> columns);
std::string add_sensor_columns(const TableCatalog& table, uint64_t life, SensorId sensor,
                               std::span<const ColumnId> columns);
std::string retire(const TableCatalog& table, uint64_t life, SensorId sensor, std::span<const ColumnId> columns);
/// It takes the version of its entry.
std::string erase(const TableName& table, uint64_t life, const NamedRange& range);
/// Says that nulls have been written over the range's cells, which with those nulls are older than `version`.
std::string note_overwritten(const TableName& table, uint64_t life, const NamedRange& range, Version version);
/// Ends the range delete of that version.
std::string note_purged(const TableName& table, uint64_t life, Version version);
/// Adds to `TableSettings::deleted_cells`.
std::string count_deleted(const TableName& table, uint64_t life, uint64_t cells);

}  // namespace weft::clickhouse::change
