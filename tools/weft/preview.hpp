#pragma once

#include <string>

#include "store/model/batch.hpp"

namespace weft {

/// A table of the batch's first rows. Strings are in quotes, so that a number that was read as text shows.
std::string preview_of(const Batch& batch);

}  // namespace weft
