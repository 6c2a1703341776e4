#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "store/model/chunk.hpp"

namespace weft {
namespace {

/// For each chunk, the merged row of each of its rows.
using RowMaps = std::vector<Buffer<uint32_t>>;

struct Cursor {
  uint32_t sensor;
  Time time;
  uint32_t chunk;
  uint32_t row;

  [[nodiscard]] bool follows(const Cursor& other) const {
    return sensor != other.sensor ? sensor > other.sensor : time > other.time;
  }
};

/// Takes whole stretches of one chunk at a time, since chunks seldom interleave row by row.
RowMaps merge_keys(const std::vector<Chunk>& chunks, Chunk& merged) {
  const auto later = [](const Cursor& left, const Cursor& right) { return left.follows(right); };
  RowMaps maps(chunks.size());
  std::vector<Cursor> heap;
  size_t most_rows = 0;
  for (uint32_t index = 0; index < chunks.size(); ++index) {
    maps[index].resize(chunks[index].size());
    most_rows += chunks[index].size();
    heap.push_back({chunks[index].sensors[0], chunks[index].times[0], index, 0});
  }
  std::ranges::make_heap(heap, later);
  merged.sensors.resize(most_rows);
  merged.times.resize(most_rows);
  uint32_t* const sensors = merged.sensors.data();
  Time* const times = merged.times.data();

  uint32_t rows = 0;
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    Cursor cursor = heap.back();
    heap.pop_back();
    const Chunk& chunk = chunks[cursor.chunk];
    const Cursor rival = heap.empty() ? Cursor{UINT32_MAX, kMaxTime, 0, 0} : heap.front();
    uint32_t* const map = maps[cursor.chunk].data();
    if (rows > 0 && sensors[rows - 1] == cursor.sensor && times[rows - 1] == cursor.time) --rows;
    const size_t size = chunk.size();
    while (true) {
      sensors[rows] = cursor.sensor;
      times[rows] = cursor.time;
      map[cursor.row] = rows++;
      if (++cursor.row == size) break;
      cursor.sensor = chunk.sensors[cursor.row];
      cursor.time = chunk.times[cursor.row];
      if (cursor.follows(rival)) {
        heap.push_back(cursor);
        std::ranges::push_heap(heap, later);
        break;
      }
    }
  }
  merged.sensors.resize(rows);
  merged.times.resize(rows);
  return maps;
}

/// One column with a place for every row, where later cells simply overwrite earlier ones.
class SpreadColumn {
 public:
  explicit SpreadColumn(size_t rows) : types_(rows + sizeof(uint64_t), ValueType::Null), bits_(rows) {}

  void add(const Column& column, const Buffer<uint32_t>& row_map) {
    const uint32_t* const map = row_map.data();
    const uint32_t* const rows = column.rows.data();
    const ValueType* const from_types = column.types.data();
    const uint64_t* const from_bits = column.bits.data();
    ValueType* const types = types_.data();
    uint64_t* const bits = bits_.data();
    const size_t cells = column.size();
    for (size_t cell = 0; cell < cells; ++cell) {
      const uint32_t row = map[rows[cell]];
      types[row] = from_types[cell];
      bits[row] = from_bits[cell];
    }
    if (!column.strings.empty()) {
      const uint64_t moved_by = strings_.size() << 32U;
      strings_ += column.strings;
      for (size_t cell = 0; cell < cells; ++cell) {
        if (from_types[cell] == ValueType::String) bits[map[rows[cell]]] += moved_by;
      }
    }
    most_cells_ += cells;
    if (cells == 0) return;
    first_row_ = std::min<size_t>(first_row_, map[rows[0]]);
    end_row_ = std::max<size_t>(end_row_, map[rows[cells - 1]] + 1);
  }

  /// Leaves this empty for the next column.
  Column take(uint32_t id) {
    Column column{.position = id, .strings = std::exchange(strings_, {})};
    column.resize(std::min(std::exchange(most_cells_, 0), bits_.size()));
    uint32_t* const rows = column.rows.data();
    ValueType* const types = column.types.data();
    uint64_t* const bits = column.bits.data();
    ValueType* const from_types = types_.data();
    const uint64_t* const from_bits = bits_.data();
    const size_t end = std::exchange(end_row_, 0);
    size_t cells = 0;
    for (size_t row = std::exchange(first_row_, SIZE_MAX); row < end; row += 8) {
      uint64_t eight = 0;
      std::memcpy(&eight, from_types + row, 8);
      if (eight == 0) continue;
      constexpr uint64_t kLowBits = 0x0101010101010101;
      uint64_t present = (eight | eight >> 1U | eight >> 2U) & kLowBits;
      if (present == kLowBits) {
        std::iota(rows + cells, rows + cells + 8, static_cast<uint32_t>(row));
        std::memcpy(types + cells, &eight, 8);
        std::memcpy(bits + cells, from_bits + row, 8 * sizeof(uint64_t));
        cells += 8;
      } else {
        for (; present != 0; present &= present - 1, ++cells) {
          const size_t at = row + std::countr_zero(present) / 8;
          rows[cells] = at;
          types[cells] = from_types[at];
          bits[cells] = from_bits[at];
        }
      }
      std::memset(from_types + row, 0, 8);
    }
    column.resize(cells);
    return column;
  }

 private:
  Buffer<ValueType> types_;
  Buffer<uint64_t> bits_;
  std::string strings_;
  size_t most_cells_ = 0;
  // The rows that have a cell lie between these, which for a column of one sensor are few.
  size_t first_row_ = SIZE_MAX;
  size_t end_row_ = 0;
};

}  // namespace

Chunk merge_chunks(std::vector<Chunk> chunks) {
  std::erase_if(chunks, [](const Chunk& chunk) { return chunk.empty(); });
  if (chunks.size() <= 1) return chunks.empty() ? Chunk{} : std::move(chunks.front());

  Chunk merged;
  const RowMaps maps = merge_keys(chunks, merged);

  std::vector<std::pair<Column*, size_t>> parts;
  for (size_t index = 0; index < chunks.size(); ++index) {
    for (Column& column : chunks[index].columns) parts.emplace_back(&column, index);
  }
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.first->position; });
  SpreadColumn spread(merged.size());
  for (size_t part = 0; part < parts.size(); ++part) {
    const Column column = std::move(*parts[part].first);
    spread.add(column, maps[parts[part].second]);
    if (part + 1 == parts.size() || parts[part + 1].first->position != column.position) {
      merged.columns.push_back(spread.take(column.position));
    }
  }
  return merged;
}

}  // namespace weft
