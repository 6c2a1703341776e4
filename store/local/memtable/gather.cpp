#include "store/local/memtable/gather.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "store/local/memtable/stored_row.hpp"

namespace weft {
namespace {

constexpr size_t kPrefetchRuns = 4;
constexpr size_t kCacheLineWords = 8;
/// How far ahead of its use a long run is fetched.
constexpr size_t kPrefetchWords = 128;
constexpr size_t kPrefetchLayouts = 4;

/// Sparse rows each have a layout of their own, which lies just after its fields.
void prefetch_layout(const uint64_t* row) {
  __builtin_prefetch(&layout_of(row));
  __builtin_prefetch(&layout_of(row) - 2);
}

/// Turns rows into columns. Rows of numbers that follow each other with one layout are copied a column at a time.
class Gatherer {
 public:
  Gatherer(size_t rows, const Positions<ColumnId>& columns, size_t column_count)
      : positions_(columns), fillers_(column_count), rows_left_(rows) {
    chunk_.sensors.resize(rows);
    chunk_.times.resize(rows);
  }

  void add(const RowRun& run) {
    for (uint32_t done = 0, rows = 0; done < run.rows; done += rows, rows_left_ -= rows) {
      const uint64_t* const row = run.row(done);
      if (done + kPrefetchLayouts < run.rows) prefetch_layout(run.row(done + kPrefetchLayouts));
      const Plan& plan = plan_for(layout_of(row));
      const Time time = run.time(done);
      const bool is_repeat = size_ > 0 && chunk_.times[size_ - 1] == time && chunk_.sensors[size_ - 1] == run.sensor;
      if (!is_repeat) {
        chunk_.sensors[size_] = run.sensor;
        chunk_.times[size_++] = time;
      }
      rows = 1;
      if (is_repeat || !plan.is_plain) {
        add_carefully(plan, row, size_ - 1);
      } else if (done + 1 == run.rows || row[run.stride + kLayoutWord] != row[kLayoutWord]) {
        add_columns(plan, row, 0, 1);
      } else {
        rows += add_keys_after(row, run, std::min<size_t>(run.rows - done, rows_left_ - plan.room_until) - 1);
        add_columns(plan, row, run.stride, rows);
      }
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
    uint32_t word;  ///< In the row.
    ValueType type;
  };
  /// What to do with the rows of one layout.
  struct Plan {
    const RowLayout* layout = nullptr;
    std::vector<Step> steps;
    bool is_plain = true;          ///< It has no string, and no column twice.
    size_t room_until = SIZE_MAX;  ///< Its columns have room while more rows than this are left.
  };

  /// Its columns have room for a row.
  const Plan& plan_for(const RowLayout& layout) {
    Plan& plan = plans_[std::bit_cast<uintptr_t>(&layout) * 0x9E3779B97F4A7C15U >> 58U];
    if (plan.layout != &layout) make_plan(layout, plan);
    if (rows_left_ <= plan.room_until) make_room(plan);
    return plan;
  }

  [[gnu::noinline]] void make_plan(const RowLayout& fields, Plan& plan) {
    plan.layout = &fields;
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
      plan.is_plain = plan.is_plain && type != ValueType::String && !is_twice;
      plan.steps.push_back({&filler, static_cast<uint32_t>(kFirstValueWord + field), type});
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
        const size_t expected = size * rows_left_ / std::max(size_, 1U);  // At the rate so far.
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

  /// Adds the keys of up to `most` rows after `row`, while they have its layout and new times. Returns how many.
  uint32_t add_keys_after(const uint64_t* row, const RowRun& run, uint32_t most) {
    Time* const times = chunk_.times.data() + size_;
    uint32_t* const sensors = chunk_.sensors.data() + size_;
    const size_t stride = run.stride;
    const uint32_t sensor = run.sensor;
    const uint64_t layout = row[kLayoutWord];
    uint32_t rows = 0;
    for (uint64_t last = *row; rows < most; ++rows) {
      __builtin_prefetch(row + kPrefetchWords);
      row += stride;
      if (row[kLayoutWord] != layout || *row == last) break;
      last = *row;
      times[rows] = static_cast<Time>(last);
      sensors[rows] = sensor;
    }
    size_ += rows;
    return rows;
  }

  /// Adds the cells of the last `rows` keys.
  [[gnu::always_inline]] void add_columns(const Plan& plan, const uint64_t* row, size_t stride, uint32_t rows) const {
    const uint32_t first = size_ - rows;
    for (const Step step : plan.steps) {
      Filler& filler = *step.filler;
      if (step.type != filler.type) [[unlikely]] {
        filler.column->types.resize(filler.size(), filler.type);
        filler.type = step.type;
      }
      uint64_t* const bits = std::exchange(filler.next_bits, filler.next_bits + rows);
      uint32_t* const numbers = std::exchange(filler.next_row, filler.next_row + rows);
      const uint64_t* word = row + step.word;
      for (uint32_t i = 0; i < rows; ++i, word += stride) {
        bits[i] = *word;
        numbers[i] = first + i;
      }
    }
  }

  static void add_carefully(const Plan& plan, const uint64_t* row, uint32_t number) {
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
          step.type == ValueType::String ? store_text(column.strings, text_at(row[step.word])) : row[step.word];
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

Chunk gather_runs(std::span<const RowRun> runs, const Positions<ColumnId>& columns, size_t column_count) {
  size_t rows = 0;
  for (const RowRun& run : runs) rows += run.rows;
  Gatherer gatherer(rows, columns, column_count);
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i + kPrefetchRuns < runs.size()) {
      const RowRun& soon = runs[i + kPrefetchRuns];
      const size_t words = std::min(size_t{soon.rows} * soon.stride, kPrefetchWords);
      for (size_t word = 0; word < words; word += kCacheLineWords) __builtin_prefetch(soon.words + word);
      __builtin_prefetch(soon.words + words - 1);
    }
    if (i + 2 < runs.size()) {
      const RowRun& soon = runs[i + 2];
      for (size_t row = 0; row < std::min<size_t>(soon.rows, kPrefetchLayouts); ++row) prefetch_layout(soon.row(row));
    }
    gatherer.add(runs[i]);
  }
  return gatherer.finish();
}

}  // namespace weft
