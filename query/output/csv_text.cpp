#include "query/output/csv_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace weft {
namespace {

bool runs_as_formula(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  if (start == std::string_view::npos || std::string_view("=+-@\t\r\n").find(text[start]) == std::string_view::npos) {
    return false;
  }
  double number = 0;
  return std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr != text.end() ||
         !std::isfinite(number);
}

}  // namespace

char* write_csv_text(char* out, std::string_view text) {
  // Any separator is quoted, since a spreadsheet splits at its locale's.
  const bool quoted = std::ranges::any_of(text, [](char byte) {
    return byte == ',' || byte == '"' || byte == ';' || byte == '|' || static_cast<unsigned char>(byte) < ' ';
  });
  if (quoted) *out++ = '"';
  if (runs_as_formula(text)) *out++ = '\'';
  for (const char byte : text) {
    if (byte == '"') *out++ = '"';
    *out++ = byte;
  }
  if (quoted) *out++ = '"';
  return out;
}

void append_csv_field(std::string& out, std::string_view text) {
  const size_t start = out.size();
  out.resize(start + 2 * text.size() + 3);
  out.resize(write_csv_text(&out[start], text) - out.data());
  out += ',';
}

}  // namespace weft
