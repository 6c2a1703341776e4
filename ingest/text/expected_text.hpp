#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "ingest/text/padded_text.hpp"
#include "ingest/text/words.hpp"

namespace weft {

/// A key and the mark that ends it, as a parser expects to meet them next. Made with no text, it matches nothing.
class ExpectedText {
 public:
  ExpectedText() = default;
  /// `key` outlives this.
  ExpectedText(std::string_view key, char mark) : key_(key), mark_(mark) {
    if (key.size() >= kTextPadding) return;
    std::array<char, kQuickBytes> bytes{};
    const size_t size = key.copy(bytes.data(), kQuickBytes);
    if (size < kQuickBytes) bytes[size] = mark;
    std::memcpy(words_.data(), bytes.data(), kQuickBytes);
    std::memset(masks_.data(), 0xFF, std::min(size + 1, kQuickBytes));
  }

  /// `text` points into padded text.
  [[nodiscard]] bool is_at(const char* text) const {
    uint64_t difference = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < words_.size(); ++i) difference |= (word_at(text + 8 * i) & masks_[i]) ^ words_[i];
    if (difference != 0) return false;
    return key_.size() < kQuickBytes || (std::string_view(text, key_.size()) == key_ && text[key_.size()] == mark_);
  }

 private:
  static constexpr size_t kQuickBytes = 32;

  std::array<uint64_t, 4> words_{1};
  std::array<uint64_t, 4> masks_{};
  std::string_view key_;
  char mark_ = 0;
};

}  // namespace weft
