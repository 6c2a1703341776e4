#pragma once

#include <span>

#include "tools/weft/command.hpp"

namespace weft {

/// The arguments that are among `options`, whose names are also the API's. `tag` with `NAME=VALUE` becomes `tag.NAME`.
Parameters parameters_among(const Parameters& arguments, std::span<const Option> options);

/// Parts `NAME=VALUE` at its first `=`. Throws Fault::Invalid if it has none.
Parameters::Entry name_and_value(std::string_view text);

}  // namespace weft
