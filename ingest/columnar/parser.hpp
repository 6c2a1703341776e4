#pragma once

#include <memory>

#include "ingest/parser.hpp"

namespace weft {

/// For Arrow and Parquet. It is fed a whole file at once, and its first pass is a survey, in which a damaged file
/// throws. A refusal's line is its row, from 1.
std::unique_ptr<Parser> make_columnar_parser(InputFormat format, const ParseJob& job);

}  // namespace weft
