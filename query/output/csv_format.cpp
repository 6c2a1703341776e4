#include <algorithm>

#include "query/output/csv_text.hpp"
#include "query/output/field_format.hpp"

namespace weft {
namespace {

class Csv final : public FieldFormat<Csv> {
 public:
  Csv(const Heading& heading, const TextStyle& style) : FieldFormat(heading, style), style_(style.csv) {}

  [[nodiscard]] std::string_view content_type() const override { return "text/csv; charset=utf-8"; }
  /// Readers take the form of every time from the first.
  [[nodiscard]] bool aligns_times() const override { return true; }

  void begin(std::string& out) const override {
    Labels header;
    for (const std::string_view name : heading().field_names()) {
      header.add(max_bytes(name), [&](char* at) { return separate(write_text(at, name), 0); });
    }
    out += header.joined();
    out.back() = '\n';
  }

  static constexpr bool kQuotesTimes = false;

  static char* write_text(char* out, std::string_view text) { return write_csv_text(out, text); }

  /// Always with a fraction or an exponent: readers guess a column's type from its first rows, and round the rest.
  [[gnu::always_inline]] char* write_float(char* out, double number) const {
    return style_.decimal == '.' ? weft::write_float(out, number, WholeFloats::Pointed) : write_with_comma(out, number);
  }

  static char* write_json(char* out, std::string_view text) { return write_text(out, text); }
  static char* write_missing(char* out) { return out; }
  static char* open_row(char* out, bool /*first*/) { return out; }
  char* separate(char* out, size_t /*field*/) const {
    *out = style_.separator;
    return out + 1;
  }
  static char* close_row(char* out) { return put(out, "\n"); }

 private:
  char* write_with_comma(char* out, double number) const {
    const bool quoted = style_.separator == ',';
    if (quoted) *out++ = '"';
    char* end = weft::write_float(out, number, WholeFloats::Pointed);
    std::replace(out, end, '.', ',');
    return quoted ? put(end, "\"") : end;
  }

  CsvStyle style_;
};

}  // namespace

std::unique_ptr<Format> csv_format(const Heading& heading, const TextStyle& style) {
  return std::make_unique<Csv>(heading, style);
}

}  // namespace weft
