#pragma once

#include <utility>

#include "query/output/format.hpp"
#include "query/output/number_text.hpp"

namespace weft {

/// A format in which every row has all of the heading's fields, in order. `Syntax` derives from it, and supplies:
///
///     kQuotesTimes, write_text(out, text), write_float(out, number), write_missing(out),
///     open_row(out, first), separate(out, field), close_row(out)
template <typename Syntax>
class FieldFormat : public Format {
 public:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it is abstract, and syntaxes inherit this.
  explicit FieldFormat(const Heading& heading) : heading_(heading) {
    if (heading.shape != Shape::Narrow) return;
    for (const std::string& name : heading.columns) {
      columns_.add(max_bytes(name), [&](char* out) { return Syntax::write_text(out, name); });
    }
  }

  char* write_sensor(char* out, std::string_view sensor) const override { return Syntax::write_text(out, sensor); }

  [[nodiscard]] size_t row_bytes() const override {
    return columns_.longest_bytes() +
           ((heading_.shape == Shape::Narrow ? 0 : heading_.columns.size()) + 5) * sizeof ",null";
  }

  char* write(char* out, const Sheet& sheet, std::span<const Sheet::Row> rows, const Labels& sensors,
              bool first) const final {
    const auto& syntax = static_cast<const Syntax&>(*this);
    const Shape shape = heading_.shape;
    const size_t keys = shape == Shape::Wide ? 1 : 2;
    const size_t fields = keys + heading_.columns.size();
    TimeWriter times(heading_.times, Syntax::kQuotesTimes);
    for (const Sheet::Row& row : rows) {
      // Rows in time order have their cells all over the sheet.
      if (&row + kRowsAhead < std::to_address(rows.end())) prefetch(sheet.cells((&row)[kRowsAhead]));
      out = syntax.open_row(out, std::exchange(first, false));
      out = heading_.timed ? times.write(out, row.time) : Syntax::write_missing(out);
      if (shape != Shape::Wide) out = sensors.write(syntax.separate(out, 1), row.sensor);
      if (shape == Shape::Narrow) {
        const Sheet::Cell& cell = sheet.cells(row).front();
        out = columns_.write(syntax.separate(out, 2), cell.column);
        out = write_value(syntax.separate(out, 3), sheet, cell);
      } else {
        size_t field = keys;
        for (const Sheet::Cell& cell : sheet.cells(row)) {
          while (field < keys + cell.column) out = Syntax::write_missing(syntax.separate(out, field++));
          out = write_value(syntax.separate(out, field++), sheet, cell);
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

  [[gnu::always_inline]] char* write_value(char* out, const Sheet& sheet, const Sheet::Cell& cell) const {
    if (cell.type == ValueType::Float) [[likely]] {
      return static_cast<const Syntax&>(*this).write_float(out, std::bit_cast<double>(cell.bits));
    }
    if (cell.type == ValueType::Null) return Syntax::write_missing(out);
    if (cell.type == ValueType::String) return Syntax::write_text(out, sheet.text(cell));
    return write_number(out, cell.type, cell.bits);
  }

  const Heading& heading_;
  Labels columns_;
};

}  // namespace weft
