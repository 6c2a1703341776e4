#include "query/output/text_sink.hpp"

#include <algorithm>

#include "query/output/encoder.hpp"

namespace weft {
namespace {

/// A longer result just gets all nine digits.
constexpr uint64_t kMaxRowsLookedOver = 200'000;

unsigned common_fraction_digits(Preview& rows) {
  unsigned digits = 0;
  uint64_t seen = 0;
  while (const Sheet* sheet = rows.next()) {
    seen += sheet->size();
    if (seen > kMaxRowsLookedOver || rows.is_full()) return kAllFractionDigits;
    for (size_t row = 0; row < sheet->size(); ++row)
      digits = std::max(digits, fraction_digits_of(sheet->key(row).time));
    if (digits == kAllFractionDigits) break;
  }
  return digits;
}

class TextSink final : public Sink {
 public:
  TextSink(MakeFormat make_format, const Heading& heading, const TextStyle& style, size_t max_bytes)
      : heading_(heading),
        style_(style),
        format_(make_format(heading, style_)),
        encoder_(*format_, heading, max_bytes) {}

  [[nodiscard]] std::string_view content_type() const override { return format_->content_type(); }

  void begin(std::string& out, Preview& rows) override {
    if (format_->aligns_times() && !style_.times.epoch) {
      style_.times.fraction_digits =
          heading_.fraction_digits ? *heading_.fraction_digits : common_fraction_digits(rows);
    }
    format_->begin(out);
  }

  void take(Sheet& sheet) override { encoder_.start(sheet); }
  [[nodiscard]] bool is_done() const override { return encoder_.done(); }
  void append_piece(std::string& out) override { encoder_.append_piece(out); }

  bool end(std::string& out, const std::optional<std::string>& cursor) override {
    format_->end(out, cursor);
    return true;
  }

  [[nodiscard]] size_t size_bytes() const override { return encoder_.size_bytes(); }

 private:
  const Heading& heading_;
  TextStyle style_;
  std::unique_ptr<Format> format_;
  Encoder encoder_;
};

}  // namespace

std::unique_ptr<Sink> text_sink(MakeFormat make_format, const Heading& heading, const TextStyle& style,
                                size_t max_bytes) {
  return std::make_unique<TextSink>(make_format, heading, style, max_bytes);
}

}  // namespace weft
