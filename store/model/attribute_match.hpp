#pragma once

#include <algorithm>
#include <span>

#include "store/model/names.hpp"

namespace weft {

/// Whether `attributes` have, for each name among `wanted`, one of its values there.
inline bool has_attributes(std::span<const Attribute> attributes, std::span<const Attribute> wanted) {
  return std::ranges::all_of(wanted, [&](const Attribute& attribute) {
    const auto found = std::ranges::find(attributes, attribute.name, &Attribute::name);
    return found != attributes.end() && std::ranges::find(wanted, *found) != wanted.end();
  });
}

}  // namespace weft
