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

}  // namespace weft::clickhouse
