#pragma once

#include <string>

#include "query/pipeline/resources.hpp"
#include "store/model/parameters.hpp"

namespace weft {

struct QueryRequest {
  Parameters parameters;
  std::string accept;         ///< The Accept header.
  std::string sensor_prefix;  ///< The caller sees only sensors that start with it. Naming another is Fault::Forbidden.
  Resources resources;
};

}  // namespace weft
