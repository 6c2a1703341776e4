#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft {

/// Parsers read whole words, and so up to this far past the end of their text.
constexpr size_t kTextPadding = 128;

/// A view of text that is followed by `kTextPadding` readable bytes, the first of them zero.
class PaddedText {
 public:
  /// `data` has room for `size + kTextPadding` bytes.
  PaddedText(char* data, size_t size) : text_(data, size) { data[size] = '\0'; }
  /// Grows `text`'s capacity if it must: reserve the padding beforehand to save a copy.
  explicit PaddedText(std::string& text) {
    text.reserve(text.size() + kTextPadding);
    text_ = text;
  }

  [[nodiscard]] std::string_view view() const { return text_; }

 private:
  std::string_view text_;
};

}  // namespace weft
