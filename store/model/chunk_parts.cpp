#include "store/model/chunk_parts.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace weft {

std::vector<Chunk> split_chunk(const Chunk& chunk, std::span<const uint32_t> part_of_row, size_t count) {
  std::vector<Chunk> parts(count);
  Buffer<uint32_t> new_row(chunk.size());
  Buffer<uint32_t> stretch_end(chunk.size());
  for (size_t begin = 0, end = 0; begin < chunk.size(); begin = end) {
    while (end < chunk.size() && part_of_row[end] == part_of_row[begin]) ++end;
    Chunk& part = parts[part_of_row[begin]];
    std::iota(new_row.begin() + begin, new_row.begin() + end, static_cast<uint32_t>(part.size()));
    std::fill(stretch_end.begin() + begin, stretch_end.begin() + end, end);
    part.sensors.insert(part.sensors.end(), chunk.sensors.begin() + begin, chunk.sensors.begin() + end);
    part.times.insert(part.times.end(), chunk.times.begin() + begin, chunk.times.begin() + end);
  }
  struct Stretch {
    uint32_t part;
    size_t begin;
    size_t end;
  };
  std::vector<Stretch> stretches;  // Neighbouring rows mostly share a part.
  std::vector<size_t> cells(count);
  std::vector<size_t> filled(count);
  for (const Column& column : chunk.columns) {
    stretches.clear();
    for (size_t begin = 0, end = 0; begin < column.size(); begin = end) {
      const uint32_t row = column.rows[begin];
      end = end_of_rows(column.rows, begin, stretch_end[row]);
      stretches.push_back({part_of_row[row], begin, end});
      cells[part_of_row[row]] += end - begin;
    }
    for (const auto [part, begin, end] : stretches) {
      if (cells[part] > 0) parts[part].columns.emplace_back(Column{.position = column.position}).resize(cells[part]);
      Column& to = parts[part].columns.back();
      const size_t start = cells[part] > 0 ? 0 : filled[part];
      cells[part] = 0;
      filled[part] = start + end - begin;
      const uint32_t shift = column.rows[begin] - new_row[column.rows[begin]];
      std::transform(column.rows.begin() + begin, column.rows.begin() + end, &to.rows[start],
                     [=](uint32_t row) { return row - shift; });
      std::copy_n(&column.types[begin], end - begin, &to.types[start]);
      std::copy_n(&column.bits[begin], end - begin, &to.bits[start]);
      for (size_t cell = start; cell < filled[part] && !column.strings.empty(); ++cell) {
        if (to.types[cell] == ValueType::String)
          to.bits[cell] = store_text(to.strings, stored_text(column.strings, to.bits[cell]));
      }
    }
  }
  return parts;
}

Chunk join_chunks(std::vector<Chunk> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  Chunk chunk;
  std::map<uint32_t, Column> columns;
  for (Chunk& each : parts) {
    const Chunk part = std::move(each);
    const uint32_t first_row = chunk.size();
    chunk.sensors.insert(chunk.sensors.end(), part.sensors.begin(), part.sensors.end());
    chunk.times.insert(chunk.times.end(), part.times.begin(), part.times.end());
    for (const Column& from : part.columns) {
      Column& to = columns[from.position];
      const size_t start = to.size();
      to.resize(start + from.size());
      const uint64_t text_moved_by = to.strings.size() << 32U;
      to.strings += from.strings;
      std::ranges::copy(from.types, to.types.begin() + start);
      for (size_t cell = 0; cell < from.size(); ++cell) {
        to.rows[start + cell] = first_row + from.rows[cell];
        to.bits[start + cell] = from.bits[cell] + (from.types[cell] == ValueType::String ? text_moved_by : 0);
      }
    }
  }
  for (auto& [position, column] : columns) chunk.columns.emplace_back(std::move(column)).position = position;
  return chunk;
}

}  // namespace weft
