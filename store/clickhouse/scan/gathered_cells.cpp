#include "store/clickhouse/scan/gathered_cells.hpp"

#include <algorithm>
#include <map>

#include "store/disk/bytes.hpp"
#include "store/model/positions.hpp"

namespace weft::clickhouse {

ValueType read_type(Rows& rows) {
  const auto type = rows.fixed<ValueType>();
  expect(type != ValueType::Null && type <= ValueType::String, "a known kind of cell from ClickHouse");
  return type;
}

void GatheredCells::read_value(Rows& rows, Key key, uint32_t column) {
  const ValueType type = read_type(rows);
  const auto float_bits = rows.fixed<uint64_t>();
  const auto other_bits = rows.fixed<uint64_t>();
  const std::string_view text = rows.text();
  if (key.sensor == kNoPosition || column == kNoPosition) return;
  cells_.push_back(
      {key, column, type, type == ValueType::String ? store_text(strings_, text) : float_bits | other_bits});
}

Chunk GatheredCells::take() {
  if (!std::ranges::is_sorted(cells_, {}, &Cell::key)) std::ranges::sort(cells_, {}, &Cell::key);
  Chunk chunk;
  std::map<uint32_t, Column> columns;
  for (const Cell& cell : cells_) {
    if (chunk.empty() || cell.key != Key{chunk.sensors.back(), chunk.times.back()}) {
      chunk.sensors.push_back(cell.key.sensor);
      chunk.times.push_back(cell.key.time);
    }
    columns[cell.column].append(chunk.size() - 1, cell.type == ValueType::String
                                                      ? Value::of_string(stored_text(strings_, cell.bits))
                                                      : Value{cell.type, cell.bits, {}});
  }
  for (auto& [id, column] : columns) chunk.columns.emplace_back(std::move(column)).position = id;
  cells_.clear();
  strings_.clear();
  return chunk;
}

}  // namespace weft::clickhouse
