#include "store/clickhouse/server/insert_batch.hpp"

namespace weft::clickhouse {

void InsertBatch::add_cell(std::string_view table, std::string_view sensor, std::string_view column, Time time,
                           const Value& value, Version version) {
  const bool is_float = value.type == ValueType::Float;
  cells.text(table);
  cells.text(sensor);
  cells.text(column);
  cells.fixed(time);
  cells.fixed(value.type);
  cells.fixed(is_float ? value.bits : 0);
  cells.fixed(is_float ? 0 : value.bits);
  cells.text(value.text);
  cells.fixed(version);
}

void InsertBatch::add_entry(uint64_t origin, uint64_t number, Version version, std::string_view changes) {
  entries.fixed(origin);
  entries.fixed(number);
  entries.fixed(version);
  entries.text(changes);
}

void InsertBatch::append(const InsertBatch& other) {
  entries.raw(other.entries.view());
  cells.raw(other.cells.view());
  series.raw(other.series.view());
}

CellRow take_cell(ByteReader& cells) {
  const char* start = cells.rest().data();
  CellRow cell{cells.text(), cells.text(), cells.text(), cells.fixed<Time>(), cells.fixed<ValueType>()};
  cells.raw(2 * sizeof(uint64_t));
  cells.text();
  cell.version = cells.fixed<Version>();
  cell.bytes = {start, cells.rest().data()};
  return cell;
}

EntryRow take_entry(ByteReader& entries) {
  const char* start = entries.rest().data();
  const auto origin = entries.fixed<uint64_t>();
  entries.raw(sizeof(uint64_t) + sizeof(Version));
  entries.text();
  return {{start, entries.rest().data()}, origin};
}

}  // namespace weft::clickhouse
