#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "query/planning/blame.hpp"
#include "query/planning/whole_text.hpp"
#include "store/model/parameters.hpp"
#include "store/model/value.hpp"

namespace weft {

/// What `parse` makes of a parameter that may be given once. Its errors come to name the parameter.
template <typename Parse>
auto parsed(const Parameters& parameters, std::string_view name, Parse parse) -> std::optional<decltype(parse(name))> {
  const std::optional<std::string_view> text = parameters.one(name);
  if (!text) return std::nullopt;
  return std::optional<decltype(parse(name))>(std::in_place, blaming(name, [&] { return parse(*text); }));
}

/// A whole number from 1 up. Throws Fault::Invalid.
uint64_t parse_count(std::string_view text);
/// The narrowest exact type for a finite number; null if `text` is anything else.
Value number_in(std::string_view text);

}  // namespace weft
