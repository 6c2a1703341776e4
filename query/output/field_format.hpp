#pragma once

#include <utility>

#include "query/output/format.hpp"
#include "query/output/number_text.hpp"

namespace weft {

/// A format in which every row has all of the heading's fields, in order. `Syntax` derives from it, and supplies:
///
///     kQuotesTimes, write_text(out, text), write_json(out, text), write_float(out, number), write_missing(out),
///     open_row(out, first), separate(out, field), close_row(out)
template <typename Syntax>
class FieldFormat : public Format {
 public:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it is abstract, and syntaxes inherit this.
  FieldFormat(const Heading& heading, const TextStyle& style) : heading_(heading), style_(style) {
    if (heading.shape != Shape::Narrow) return;
    for (const std::string& name : heading.columns) {
      columns_.add(max_bytes(name), [&](char* out) { return Syntax::write_text(out, name); });
    }
  }

  char* write_sensor(char* out, std::string_view sensor) const override { return Syntax::write_text(out, sensor); }

  [[nodiscard]] size_t row_bytes() const override {
    return columns_.longest_bytes() + heading_.kinds.size() * TimeWriter::kBytes +
           ((heading_.shape == Shape::Narrow ? 0 : heading_.columns.size()) + 6) * sizeof ",null";
  }

  char* write(char* out, const Sheet& sheet, std::span<const Sheet::Row> rows, const RowLabels& labels,
              bool first) const final {
    const auto& syntax = static_cast<const Syntax&>(*this);
    const Shape shape = heading_.shape;
    const bool names_tables = heading_.names_tables;
    const TimeField time = heading_.time;
    const size_t keys = size_t{names_tables} + size_t{time != TimeField::Absent} + size_t{shape != Shape::Wide};
    const size_t fields = keys + heading_.columns.size();
    TimeWriter times(style_.times, Syntax::kQuotesTimes);
    for (const Sheet::Row& row : rows) {
      // Rows in time order have their cells all over the sheet.
      if (&row + kRowsAhead < std::to_address(rows.end())) prefetch(sheet.cells((&row)[kRowsAhead]));
      out = syntax.open_row(out, std::exchange(first, false));
      if (names_tables) out = syntax.separate(labels.tables.write(out, row.sensor), 1);
      if (time != TimeField::Absent) {
        out = time == TimeField::Given ? times.write(out, row.time) : Syntax::write_missing(out);
        if (shape != Shape::Wide) out = syntax.separate(out, keys - 1);
      }
      if (shape != Shape::Wide) out = labels.sensors.write(out, row.sensor);
      if (shape == Shape::Narrow) {
        const Sheet::Cell& cell = sheet.cells(row).front();
        out = columns_.write(syntax.separate(out, keys), cell.column);
        out = write_value(syntax.separate(out, keys + 1), sheet, cell, times);
      } else {
        size_t field = keys;
        for (const Sheet::Cell& cell : sheet.cells(row)) {
          while (field < keys + cell.column) out = Syntax::write_missing(syntax.separate(out, field++));
          out = write_value(syntax.separate(out, field++), sheet, cell, times);
        }
        while (field < fields) out = Syntax::write_missing(syntax.separate(out, field++));
      }
      out = Syntax::close_row(out);
    }
    return out;
  }

 protected:
  [[nodiscard]] const Heading& heading() const { return heading_; }

 private:
  static constexpr size_t kRowsAhead = 4;

  static void prefetch(std::span<const Sheet::Cell> cells) {
    for (size_t cell = 0; cell < std::min<size_t>(cells.size(), 16); cell += 4) __builtin_prefetch(&cells[cell]);
  }

  [[gnu::always_inline]] char* write_value(char* out, const Sheet& sheet, const Sheet::Cell& cell,
                                           TimeWriter& times) const {
    if (cell.type == ValueType::Float) [[likely]] {
      return static_cast<const Syntax&>(*this).write_float(out, std::bit_cast<double>(cell.bits));
    }
    if (cell.type == ValueType::Null) return Syntax::write_missing(out);
    const ColumnKind kind = heading_.kinds.empty() ? ColumnKind::Values : heading_.kinds[cell.column];
    if (kind == ColumnKind::Times) return times.write(out, static_cast<Time>(cell.bits));
    if (kind == ColumnKind::Json) return Syntax::write_json(out, sheet.text(cell));
    if (cell.type == ValueType::String) return Syntax::write_text(out, sheet.text(cell));
    return write_number(out, cell.type, cell.bits);
  }

  const Heading& heading_;
  const TextStyle& style_;
  Labels columns_;
};

}  // namespace weft
