#pragma once

#include <string_view>

namespace weft {

/// Throws Fault::Invalid, saying what it is and what to do, if `start` is that of a file that is not text.
void refuse_binary_file(std::string_view start);

}  // namespace weft
