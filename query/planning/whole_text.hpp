#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace weft {

/// Nothing unless all of `text` is a `Number`.
template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace weft
