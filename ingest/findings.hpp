#pragma once

#include <any>
#include <memory_resource>
#include <optional>

#include "ingest/duplicates.hpp"

namespace weft {

/// What the passes over a body learn for the one that stores it.
struct Findings {
  std::pmr::memory_resource& memory;  ///< For what grows with the body.
  Time now = system_time();           ///< The same for all, so that relative times are.
  std::any survey;                    ///< Whatever the format's own survey settles.
  std::optional<Duplicates> duplicates;
};

}  // namespace weft
