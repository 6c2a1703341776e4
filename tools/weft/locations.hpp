#pragma once

#include <string_view>

#include "store/disk/location.hpp"

namespace weft {

/// Whether an operand is meant as a URL, and not as a folder.
bool is_url(std::string_view operand);

/// The folder or the `s3://BUCKET/PATH` that an operand names. Throws Fault::Invalid for any other URL.
Location location_of(std::string_view operand, Intent intent);

}  // namespace weft
