#pragma once

#include <cstdint>
#include <string_view>

#include "tools/weft/workbook/cell.hpp"

namespace weft {

/// In .xlsx a date is a count of days, which only its cell's format tells from any other number.
struct NumberFormat {
  enum class Kind : uint8_t { Number, Date, Clock, Elapsed };

  Kind kind = Kind::Number;
  size_t least_digits = 0;

  /// One of those that the standard knows by number.
  static NumberFormat built_in(uint32_t id);
  /// Such as `dd/mm/yyyy hh:mm` or `0.0 "kWh"`.
  static NumberFormat of_code(std::string_view code);

  [[nodiscard]] SheetCell cell_of(std::string_view number, bool counts_from_1904) const;
};

}  // namespace weft
