#include "ingest/csv/cells.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

size_t digits_at_start(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

/// The mark between thousands that `text` starts with, or nothing.
std::string_view group_mark(std::string_view text, char point) {
  // A plain space parts thousands only where commas mark decimals.
  const auto marks = std::to_array<std::string_view>(
      {point == '.' ? "," : ".", "'", "\u2019", "\u00a0", "\u202f", point == '.' ? "'" : " "});
  const auto* found = std::ranges::find_if(marks, [&](std::string_view mark) { return text.starts_with(mark); });
  return found == marks.end() ? "" : *found;
}

/// Takes a minus as typesetters and accountants write it, too.
bool take_minus(std::string_view& text) {
  using Marks = std::pair<std::string_view, std::string_view>;
  for (const auto& [before, after] : {Marks{"-", ""}, Marks{"\u2212", ""}, Marks{"", "-"}, Marks{"(", ")"}}) {
    if (!text.starts_with(before) || !text.ends_with(after)) continue;
    text = text.substr(before.size(), text.size() - before.size() - after.size());
    return true;
  }
  return false;
}

/// With the full-width signs and digits of East Asian keyboards, U+FF01 to U+FF3F, as ASCII.
std::string narrowed(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const bool is_wide = text.size() >= 3 && text.starts_with("\xEF\xBC");
    narrow += is_wide ? static_cast<char>(static_cast<unsigned char>(text[2]) - 0x60) : text[0];
    text.remove_prefix(is_wide ? 3 : 1);
  }
  return narrow;
}

}  // namespace

std::optional<Value> csv_number(std::string_view cell, char point) {
  cell = trimmed(cell);
  if (const auto number = number_in(cell, point)) return number;
  std::string narrow;
  if (cell.starts_with('\xEF')) cell = narrow = narrowed(cell);
  const bool negative = take_minus(cell);
  const size_t lead = digits_at_start(cell);
  if (lead == 0) return std::nullopt;

  std::string plain(negative ? "-" : "");
  plain += cell.substr(0, lead);
  const std::string_view mark = lead > 3 || cell[0] == '0' ? "" : group_mark(cell.substr(lead), point);
  cell.remove_prefix(lead);
  size_t groups = 0;
  for (; !mark.empty() && cell.starts_with(mark); ++groups) {
    cell.remove_prefix(mark.size());
    if (digits_at_start(cell) != 3) return std::nullopt;
    plain += cell.substr(0, 3);
    cell.remove_prefix(3);
  }
  const bool may_be_address = mark == "." && groups == 3 && cell.empty();
  const bool has_exponent = cell.find_first_of("eE") != std::string_view::npos;  // So 1.207E+03 reads only one way.
  return may_be_address || (groups > 0 && has_exponent) ? std::nullopt : number_in(plain.append(cell), point);
}

bool is_code(std::string_view cell) {
  constexpr size_t kMostExactDigits = 15;
  const size_t digits = digits_at_start(cell);
  if (digits == cell.size()) return digits > kMostExactDigits || (digits > 1 && cell[0] == '0');
  const std::string_view rest = cell.substr(digits + 1);
  return digits > 0 && to_lower(cell[digits]) == 'e' && !rest.empty() && digits_at_start(rest) == rest.size();
}

Value csv_word(std::string_view cell) {
  static constexpr std::array<std::string_view, 7> kNoReading{"", "NA", "N/A", "n/a", "#N/A", "null", "NULL"};
  const std::string_view word = trimmed(cell);
  if (std::ranges::find(kNoReading, word) != kNoReading.end()) return {};
  return bool_in(word).value_or(Value::of_string(cell));
}

}  // namespace weft
