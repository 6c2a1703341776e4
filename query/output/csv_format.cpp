#include <algorithm>
#include <charconv>

#include "query/output/field_format.hpp"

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

class Csv final : public FieldFormat<Csv> {
 public:
  using FieldFormat::FieldFormat;

  [[nodiscard]] std::string_view content_type() const override { return "text/csv; charset=utf-8"; }

  void begin(std::string& out) const override {
    Labels header;
    for (const std::string_view name : heading().field_names()) {
      header.add(max_bytes(name), [&](char* at) { return put(write_text(at, name), ","); });
    }
    out += header.joined();
    out.back() = '\n';
  }

  static constexpr bool kQuotesTimes = false;

  static char* write_text(char* out, std::string_view text) {
    // Spreadsheets also split at semicolons and tabs, by their locale.
    const bool quoted = std::ranges::any_of(text, [](char byte) {
      return byte == ',' || byte == '"' || byte == ';' || static_cast<unsigned char>(byte) < ' ';
    });
    if (quoted) *out++ = '"';
    if (runs_as_formula(text)) *out++ = '\'';
    for (const char byte : text) {
      if (byte == '"') *out++ = '"';
      *out++ = byte;
    }
    return quoted ? put(out, "\"") : out;
  }

  static char* write_missing(char* out) { return out; }
  static char* open_row(char* out, bool /*first*/) { return out; }
  static char* separate(char* out, size_t /*field*/) { return put(out, ","); }
  static char* close_row(char* out) { return put(out, "\n"); }
};

}  // namespace

std::unique_ptr<Format> csv_format(const Heading& heading) { return std::make_unique<Csv>(heading); }

}  // namespace weft
