#pragma once

#include <optional>
#include <string_view>

#include "ingest/write_options.hpp"

namespace weft {

/// Throws Fault::Invalid, saying what it is and what to do, if `start` is that of a file that is not text.
void refuse_binary_file(std::string_view start);

/// Arrow or Parquet, if a file starts as one of them does.
std::optional<InputFormat> columnar_format_of(std::string_view start);

}  // namespace weft
