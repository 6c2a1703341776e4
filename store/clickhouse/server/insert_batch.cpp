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

InsertRow<std::string_view> take_cell(ByteReader& cells) {
  const char* start = cells.rest().data();
  cells.text();
  const std::string_view sensor = cells.text();
  cells.text();
  cells.raw(sizeof(Time) + sizeof(ValueType) + 2 * sizeof(uint64_t));
  cells.text();
  cells.fixed<Version>();
  return {{start, cells.rest().data()}, sensor};
}

InsertRow<uint64_t> take_entry(ByteReader& entries) {
  const char* start = entries.rest().data();
  const auto origin = entries.fixed<uint64_t>();
  entries.raw(sizeof(uint64_t) + sizeof(Version));
  entries.text();
  return {{start, entries.rest().data()}, origin};
}

}  // namespace weft::clickhouse
