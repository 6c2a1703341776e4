#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "store/model/ascii.hpp"
#include "store/model/names.hpp"

namespace weft {

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

bool is_utf8(std::string_view text);
uint64_t hash_text(std::string_view text, uint64_t seed = 0);
/// The first `byte` from `at` on, or `end`.
const char* find_byte(const char* at, const char* end, char byte);
uint64_t count_line_feeds(std::string_view text);

/// Formats as `in_quotes` does, and costs nothing in a message that is never written.
struct Quoted {
  std::string_view text;
};

}  // namespace weft

template <>
struct fmt::formatter<weft::Quoted> : formatter<string_view> {
  auto format(weft::Quoted quoted, format_context& context) const {
    return formatter<string_view>::format(weft::in_quotes(quoted.text), context);
  }
};
