#include "store/local/memtable/keyed_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <numeric>
#include <utility>

namespace weft {
namespace {

constexpr size_t kPrefetchRows = 24;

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

std::string_view text_at(uint64_t address) {
  const auto* const length = std::bit_cast<const uint32_t*>(address);
  return {reinterpret_cast<const char*>(length + 1), *length};
}

/// Turns rows into columns. The usual row, of numbers and with a new key, costs two stores a cell and no test.
class Gatherer {
 public:
  Gatherer(size_t rows, const Positions<ColumnId>& columns, size_t column_count)
      : positions_(columns), fillers_(column_count), rows_left_(rows) {
    chunk_.sensors.resize(rows);
    chunk_.times.resize(rows);
  }

  void add(const KeyedRow& row) {
    const bool is_repeat = size_ > 0 && chunk_.times[size_ - 1] == row.time && chunk_.sensors[size_ - 1] == row.sensor;
    size_ += static_cast<uint32_t>(!is_repeat);
    const uint32_t number = size_ - 1;
    chunk_.sensors[number] = row.sensor;
    chunk_.times[number] = row.time;

    Plan& plan = plans_[std::bit_cast<uintptr_t>(row.row->fields) * 0x9E3779B97F4A7C15U >> 58U];
    if (plan.fields != row.row->fields) make_plan(*row.row->fields, plan);
    if (rows_left_ <= plan.room_until) make_room(plan);
    --rows_left_;
    const uint64_t* const bits = row.row->bits();
    if (is_repeat || !plan.is_plain) return add_carefully(plan, bits, number);
    for (const Step step : plan.steps) {
      *step.filler->next_bits++ = bits[step.field];
      *step.filler->next_row++ = number;
    }
  }

  Chunk finish() {
    chunk_.sensors.resize(size_);
    chunk_.times.resize(size_);
    for (Column& column : columns_) {
      const Filler& filler = fillers_[column.position];
      const size_t cells = filler.size();
      column.types.resize(cells, filler.type);
      column.resize(cells);
      chunk_.columns.push_back(std::move(column));
    }
    std::ranges::sort(chunk_.columns, {}, &Column::position);
    return std::move(chunk_);
  }

 private:
  struct Filler {
    uint64_t* next_bits = nullptr;
    uint32_t* next_row = nullptr;
    Column* column = nullptr;
    ValueType type = ValueType::Null;  ///< Of the cells past the end of the column's `types`.
    uint32_t last_plan = 0;

    [[nodiscard]] size_t size() const { return next_row - column->rows.data(); }
  };
  struct Step {
    Filler* filler;
    uint32_t field;
    ValueType type;
  };
  /// What to do with the rows of one layout.
  struct Plan {
    const std::span<const Field>* fields = nullptr;
    std::vector<Step> steps;
    bool is_plain = true;
    size_t room_until = SIZE_MAX;  ///< Its columns have room while more rows than this are left.
  };

  [[gnu::noinline]] void make_plan(const std::span<const Field>& fields, Plan& plan) {
    plan.fields = &fields;
    plan.steps.clear();
    plan.is_plain = true;
    plan.room_until = SIZE_MAX;
    ++plans_made_;
    for (uint32_t field = 0; field < fields.size(); ++field) {
      const uint32_t position = positions_.of(ColumnId{fields[field].column()});
      if (position == kNoPosition) continue;
      Filler& filler = fillers_[position];
      const ValueType type = fields[field].type();
      if (filler.column == nullptr)
        filler = {.column = &columns_.emplace_back(Column{.position = position}), .type = type};
      const bool is_twice = std::exchange(filler.last_plan, plans_made_) == plans_made_;
      plan.is_plain = plan.is_plain && type == filler.type && type != ValueType::String && !is_twice;
      plan.steps.push_back({&filler, field, type});
    }
  }

  /// A row adds at most one cell to a column, so room for some cells is room for as many rows, whatever their layouts.
  [[gnu::noinline]] void make_room(Plan& plan) {
    size_t room = rows_left_;
    for (const Step step : plan.steps) {
      Filler& filler = *step.filler;
      Column& column = *filler.column;
      const size_t size = filler.size();
      if (column.rows.size() - size < std::min(rows_left_, kLeastRoom)) {
        const size_t expected = size * rows_left_ / size_;  // At the rate so far.
        const size_t capacity = size + std::min(rows_left_, std::max({4 * kLeastRoom, size, expected + expected / 4}));
        column.rows.resize(size);
        column.bits.resize(size);
        column.rows.resize(capacity);
        column.bits.resize(capacity);
        filler.next_row = column.rows.data() + size;
        filler.next_bits = column.bits.data() + size;
      }
      room = std::min(room, column.rows.size() - size);
    }
    plan.room_until = rows_left_ - room;
  }

  static void add_carefully(const Plan& plan, const uint64_t* bits, uint32_t number) {
    for (const Step step : plan.steps) {
      Filler& filler = *step.filler;
      Column& column = *filler.column;
      if (filler.size() > 0 && filler.next_row[-1] == number) {
        --filler.next_row;
        --filler.next_bits;
        // Or a cell that is written over and over would keep the text of every write.
        if (column.types.size() > filler.size() && column.types.back() == ValueType::String)
          column.strings.resize(*filler.next_bits >> 32U);
      }
      if (column.types.size() != filler.size()) column.types.resize(filler.size(), filler.type);
      column.types.push_back(step.type);
      *filler.next_row++ = number;
      *filler.next_bits++ =
          step.type == ValueType::String ? store_text(column.strings, text_at(bits[step.field])) : bits[step.field];
    }
  }

  static constexpr size_t kLeastRoom = 16;

  const Positions<ColumnId>& positions_;
  Chunk chunk_;
  std::deque<Column> columns_;
  std::vector<Filler> fillers_;
  std::array<Plan, 64> plans_;
  uint32_t plans_made_ = 0;
  uint32_t size_ = 0;
  size_t rows_left_;
};

}  // namespace

void sort_rows(Buffer<KeyedRow>& rows, size_t sensors, Buffer<KeyedRow>& room) {
  if (sensors > 16 * rows.size()) {
    std::ranges::stable_sort(rows, {}, [](const KeyedRow& row) { return std::pair(row.sensor, row.time); });
    return;
  }
  std::vector<uint32_t> ends(sensors + 1);
  for (const KeyedRow& row : rows) ++ends[row.sensor + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  room.clear();
  room.resize(rows.size());
  for (const KeyedRow& row : rows) room[ends[row.sensor]++] = row;
  rows.swap(room);
  for (size_t sensor = 0, start = 0; sensor < sensors; start = ends[sensor++]) {
    sort_by_time(std::span(rows).subspan(start, ends[sensor] - start));
  }
}

Chunk gather_rows(std::span<const KeyedRow> rows, const Positions<ColumnId>& columns, size_t column_count) {
  Gatherer gatherer(rows.size(), columns, column_count);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + kPrefetchRows < rows.size()) {
      const KeyedRow& soon = rows[i + kPrefetchRows];
      __builtin_prefetch(soon.row);
      __builtin_prefetch(soon.row->bits() + 5);
      __builtin_prefetch(soon.row->bits() + std::min(soon.weight - 2, 13U));
    }
    if (i + kPrefetchRows / 2 < rows.size()) {  // Sparse rows each have a layout of their own, just after its fields.
      const auto* const layout = rows[i + kPrefetchRows / 2].row->fields;
      __builtin_prefetch(layout);
      __builtin_prefetch(layout - 2);
    }
    gatherer.add(rows[i]);
  }
  return gatherer.finish();
}

}  // namespace weft
