#include "store/local/memtable/keyed_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace weft {
namespace {

constexpr size_t kPrefetchRows = 12;

/// Late rows are few and not very late, as a rule, which suits insertion. Anything worse is sorted properly.
void sort_by_time(std::span<KeyedRow> rows) {
  size_t moves_left = 8 * rows.size();
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i - 1].time <= rows[i].time) continue;
    const KeyedRow late = rows[i];
    size_t at = i;
    for (; at > 0 && rows[at - 1].time > late.time; --at) rows[at] = rows[at - 1];
    rows[at] = late;
    if (i - at > moves_left) {
      std::ranges::stable_sort(rows, {}, &KeyedRow::time);
      return;
    }
    moves_left -= i - at;
  }
}

/// Appends to a column through bare pointers.
struct ColumnFiller {
  uint32_t* rows = nullptr;
  ValueType* types = nullptr;
  uint64_t* bits = nullptr;
  uint32_t size = 0;
  uint32_t capacity = 0;
  uint32_t last_row = UINT32_MAX;
  uint32_t column = Places::kNone;  ///< In the chunk.

  [[gnu::noinline]] void grow(Chunk& chunk, uint32_t id, size_t rows_done, size_t rows_in_all) {
    if (column == Places::kNone) {
      column = chunk.columns.size();
      chunk.columns.emplace_back().id = id;
    }
    // It will probably go on at the rate so far.
    const size_t expected = size == 0 ? 0 : size * rows_in_all / (rows_done + 1) * 9 / 8;
    capacity = std::min(std::max({size_t{16}, size_t{2} * size, expected}), size + rows_in_all - rows_done + 1);
    Column& cells = chunk.columns[column];
    cells.resize(capacity);
    rows = cells.rows.data();
    types = cells.types.data();
    bits = cells.bits.data();
  }
};

std::string_view text_at(uint64_t address) {
  const auto* const length = std::bit_cast<const uint32_t*>(address);
  return {reinterpret_cast<const char*>(length + 1), *length};
}

}  // namespace

void sort_rows(Buffer<KeyedRow>& rows, size_t sensors) {
  if (sensors > 16 * rows.size()) {
    std::ranges::stable_sort(rows, {}, [](const KeyedRow& row) { return std::pair(row.sensor, row.time); });
    return;
  }
  std::vector<uint32_t> ends(sensors + 1);
  for (const KeyedRow& row : rows) ++ends[row.sensor + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Buffer<KeyedRow> sorted(rows.size());
  for (const KeyedRow& row : rows) sorted[ends[row.sensor]++] = row;
  for (size_t sensor = 0, start = 0; sensor < sensors; start = ends[sensor++]) {
    sort_by_time(std::span(sorted).subspan(start, ends[sensor] - start));
  }
  rows = std::move(sorted);
}

Chunk gather_rows(std::span<const KeyedRow> rows, const Places& columns, size_t column_count) {
  Chunk chunk;
  chunk.sensors.resize(rows.size());
  chunk.times.resize(rows.size());
  std::vector<ColumnFiller> fillers(column_count);
  struct Step {
    ColumnFiller* filler;
    uint32_t field;
    ValueType type;
  };
  // Rows share a few layouts, so what to do with each field is worked out once.
  struct Plan {
    const std::span<const Field>* fields = nullptr;
    std::vector<Step> steps;
  };
  std::array<Plan, 64> plans;

  uint32_t merged = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + kPrefetchRows < rows.size()) {
      __builtin_prefetch(rows[i + kPrefetchRows].row);
      __builtin_prefetch(rows[i + kPrefetchRows].row->bits() + 9);
    }
    const KeyedRow& row = rows[i];
    merged += static_cast<uint32_t>(i > 0 && (row.time != rows[i - 1].time || row.sensor != rows[i - 1].sensor));
    chunk.sensors[merged] = row.sensor;
    chunk.times[merged] = row.time;

    Plan& plan = plans[std::bit_cast<uintptr_t>(row.row->fields) * 0x9E3779B97F4A7C15U >> 58U];
    if (plan.fields != row.row->fields) {
      plan.fields = row.row->fields;
      plan.steps.clear();
      for (uint32_t field = 0; field < plan.fields->size(); ++field) {
        const uint32_t place = columns.of((*plan.fields)[field].column());
        if (place != Places::kNone) plan.steps.push_back({&fillers[place], field, (*plan.fields)[field].type()});
      }
    }
    const uint64_t* const bits = row.row->bits();
    for (const Step step : plan.steps) {
      ColumnFiller& filler = *step.filler;
      if (filler.size == filler.capacity) [[unlikely]] {
        filler.grow(chunk, &filler - fillers.data(), i, rows.size());
      }
      uint64_t value = bits[step.field];
      if (step.type == ValueType::String) [[unlikely]] {
        value = store_text(chunk.columns[filler.column].strings, text_at(value));
      }
      const uint32_t cell = filler.size - static_cast<uint32_t>(filler.last_row == merged);
      filler.size = cell + 1;
      filler.last_row = merged;
      filler.rows[cell] = merged;
      filler.bits[cell] = value;
      filler.types[cell] = step.type;
    }
  }
  chunk.sensors.resize(rows.empty() ? 0 : merged + 1);
  chunk.times.resize(chunk.sensors.size());
  for (Column& column : chunk.columns) column.resize(fillers[column.id].size);
  std::ranges::sort(chunk.columns, {}, &Column::id);
  return chunk;
}

}  // namespace weft
