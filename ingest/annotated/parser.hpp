#pragma once

#include <memory>

#include "ingest/parser.hpp"

namespace weft {

/// For text that `is_annotated_csv`. It needs no survey.
std::unique_ptr<Parser> make_annotated_csv_parser(const ParseJob& job);

}  // namespace weft
