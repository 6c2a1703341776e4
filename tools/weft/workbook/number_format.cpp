#include "tools/weft/workbook/number_format.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

constexpr double kDaysFrom1900To1970 = 25'569;
constexpr double kDaysFrom1904To1970 = 24'107;
/// Excel has a 29 February 1900, which the calendar does not.
constexpr double kFalseLeapDay = 60;
constexpr double kDaysToYear10000 = 2'958'466;
/// A count that is shown as a time of day has no date of its own unless it is more than this.
constexpr double kMostClockDays = 366;

/// Without the text that is only shown, and the colours, conditions and locales in brackets. `[h]` becomes `[`.
std::string symbols_of(std::string_view code) {
  std::string symbols;
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char byte = to_lower(code[at]);
    if (byte == '\\' || byte == '_' || byte == '*') {
      ++at;
    } else if (byte == '"' || byte == '[') {
      const size_t end = std::min(code.size(), code.find(byte == '"' ? '"' : ']', at + 1));
      if (byte == '[' && end > at + 1 && code.find_first_not_of("hmsHMS", at + 1) == end) symbols += '[';
      at = end;
    } else {
      symbols += byte;
    }
  }
  return symbols;
}

}  // namespace

NumberFormat NumberFormat::built_in(uint32_t id) {
  const auto within = [&](uint32_t first, uint32_t last) { return id >= first && id <= last; };
  if (id == 46 || id == 79) return {Kind::Elapsed};
  // Those from 27 to 36 and from 50 on are East Asian and Thai.
  if (within(18, 21) || within(32, 35) || within(45, 47) || within(55, 56) || within(75, 76)) return {Kind::Clock};
  return {within(14, 22) || within(27, 36) || within(50, 58) || within(71, 81) ? Kind::Date : Kind::Number};
}

NumberFormat NumberFormat::of_code(std::string_view code) {
  const std::string symbols = symbols_of(code);
  const auto has_any = [&](const char* wanted) { return symbols.find_first_of(wanted) != std::string::npos; };
  if (symbols.find_first_not_of('0') == std::string::npos) return {Kind::Number, symbols.size()};
  // Programs leave units unquoted, as in `0.0 kWh`. A time has digits only in its fraction of a second.
  const size_t digit = symbols.find_first_of("0#?");
  const bool is_fraction =
      digit != std::string::npos && digit >= 2 && symbols.find_first_of("s[", digit - 2) == digit - 2;
  if ((digit != std::string::npos && !is_fraction) || symbols.find("general") != std::string::npos) return {};
  if (has_any("[")) return {Kind::Elapsed};
  if (has_any("yd")) return {Kind::Date};
  return {has_any("hs") ? Kind::Clock : has_any("m") ? Kind::Date : Kind::Number};
}

SheetCell NumberFormat::cell_of(std::string_view number, bool counts_from_1904) const {
  const auto value = kind == Kind::Number ? std::nullopt : float_in(trimmed(number));
  if (!value || value->is_null() || std::abs(value->as_float()) >= kDaysToYear10000) {
    return SheetCell::of_number(number, least_digits);
  }
  const double days = value->as_float();
  if (kind == Kind::Elapsed || (days >= 0 && days < 1) || (kind == Kind::Clock && days <= kMostClockDays)) {
    return SheetCell::of_clock(days);
  }
  if (counts_from_1904) return SheetCell::of_date(days - kDaysFrom1904To1970);
  return SheetCell::of_date(days - kDaysFrom1900To1970 + (days > 0 && days < kFalseLeapDay ? 1 : 0));
}

}  // namespace weft
