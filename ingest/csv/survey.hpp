#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/csv/columns.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/csv/sheet.hpp"

// What the header cannot tell is settled from all the rows, or else asked for: `settle` throws Fault::Invalid.

namespace weft {

/// A cell to show in a message.
struct CsvExample {
  uint64_t line = 0;
  std::string text;

  explicit operator bool() const { return line != 0; }
  void note(uint64_t at_line, std::string_view cell) {
    if (line == 0) *this = {at_line, std::string(cell)};
  }
};

/// Rules out orders of day, month and year.
class OrderSurvey {
 public:
  void see(std::string_view time, uint64_t line);
  /// The first that is not ruled out. Nothing while every date has told its own.
  [[nodiscard]] std::optional<DateOrder> likeliest() const;
  [[nodiscard]] std::optional<DateOrder> settle() const;

 private:
  std::string last_date_;
  std::array<CsvExample, 3> against_;  ///< By DateOrder.
  CsvExample first_;
  CsvExample telling_;  ///< A date whose day and month differ.
  std::array<int, 3> last_parts_{};
  int64_t steps_of_a_day_ = 0;  ///< Changes of the first part alone, less those of the last.
};

/// Finds each column's decimal mark in its own numbers. Another column's says nothing: it may be a version, say.
class MarkSurvey {
 public:
  /// `columns` may grow between rows.
  MarkSurvey(std::vector<CsvColumns::Values>& columns, const WriteOptions& options)
      : columns_(columns), options_(options), is_sheet_(options.csv.separator == kSheetSeparator) {}

  /// Looks at the first `columns` of them.
  void see(const CsvRow& row, size_t columns, uint64_t line);
  /// The option `decimal` is for the columns that do not show one mark alone.
  void settle(char separator) const;

 private:
  struct Seen {
    char mark = 0;  ///< Of the first number that reads only one way.
    bool has_both = false;
    CsvExample doubt;  ///< A number that reads both ways.
  };

  /// Whether a sheet's cell is text that is to be read as in CSV. One code keeps all of its column's text as it is.
  bool may_spell_number(std::string_view cell, CsvColumns::Values& column) const;

  std::vector<CsvColumns::Values>& columns_;
  const WriteOptions& options_;
  bool is_sheet_;
  std::vector<Seen> seen_;
};

}  // namespace weft
