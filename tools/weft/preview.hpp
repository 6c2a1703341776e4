#pragma once

#include <optional>
#include <string>

#include "ingest/report.hpp"
#include "store/model/batch.hpp"

namespace weft {

/// A table of the batch's first rows. Strings are in quotes, so that a number that was read as text shows.
std::string preview_of(const Batch& batch);

/// A remark on the first text in a column that also has numbers, which may well mean "no reading"; or nothing.
std::optional<Refusal> text_among_numbers(const Batch& batch);

}  // namespace weft
