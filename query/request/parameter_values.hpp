#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "store/model/error.hpp"
#include "store/model/parameters.hpp"
#include "store/model/value.hpp"

namespace weft {

/// What `parse` makes of a parameter that may be given once. Its errors come to name the parameter.
template <typename Parse>
auto parsed(const Parameters& parameters, std::string_view name, Parse parse) -> std::optional<decltype(parse(name))> {
  const std::optional<std::string_view> text = parameters.one(name);
  try {
    if (text) return parse(*text);
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", name, error.what());
  }
  return std::nullopt;
}

/// Nothing unless all of `text` is a `Number`.
template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// A whole number from 1 up. Throws Fault::Invalid.
uint64_t parse_count(std::string_view text);
/// The narrowest exact type for a finite number; null if `text` is anything else.
Value number_in(std::string_view text);

}  // namespace weft
