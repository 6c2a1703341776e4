#include "store/clickhouse/scan/gathered_cells.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/positions.hpp"

namespace weft::clickhouse {

void GatheredCells::add(Key key, uint32_t column, const Value& value) {
  if (key.sensor == kNoPosition || column == kNoPosition) return;
  cells_.push_back(
      {key, column, value.type, value.type == ValueType::String ? store_text(strings_, value.text) : value.bits});
}

void GatheredCells::drop_from(size_t kept, const std::function<bool(uint32_t, uint32_t)>& is_unwanted) {
  const auto dropped = std::ranges::remove_if(
      std::span(cells_).subspan(kept), [&](const Cell& cell) { return is_unwanted(cell.key.sensor, cell.column); });
  cells_.resize(cells_.size() - dropped.size());
}

Chunk GatheredCells::take() {
  if (!std::ranges::is_sorted(cells_, {}, &Cell::key)) std::ranges::sort(cells_, {}, &Cell::key);
  Chunk chunk;
  boost::unordered_flat_map<uint32_t, Column> columns;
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
  std::ranges::sort(chunk.columns, {}, &Column::position);
  cells_.clear();
  strings_.clear();
  return chunk;
}

std::optional<ScanStep> step_of(Chunk chunk, const IndexedSelection& selection, const Tombstones& hidden) {
  std::vector<const Tombstone*> tombstones;
  for (const auto& tombstone : hidden) tombstones.push_back(tombstone.get());
  apply_tombstones(tombstones, selection, chunk);
  return chunk.empty() ? std::nullopt : std::optional(ScanStep{std::move(chunk)});
}

}  // namespace weft::clickhouse
