#pragma once

#include <string>
#include <string_view>

// Unlike <cctype>, these take any `char` and ignore the locale.

namespace weft {

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

constexpr char to_lower(char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte; }

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = to_lower(byte);
  return lower;
}

/// A letter, a digit or an underscore. All that is not ASCII counts as a letter.
constexpr bool is_word_byte(char byte) {
  return (to_lower(byte) >= 'a' && to_lower(byte) <= 'z') || is_digit(byte) || byte == '_' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

}  // namespace weft
