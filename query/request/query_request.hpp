#pragma once

#include <functional>
#include <string>

#include "query/pipeline/resources.hpp"
#include "store/model/parameters.hpp"
#include "store/table_view.hpp"

namespace weft {

struct QueryRequest {
  Parameters parameters;
  std::string accept;  ///< The Accept header.
  /// If set, narrows a selector to the sensors that the caller may see, and throws if it names others.
  std::function<void(SensorSelector&)> confine;
  Resources resources;
};

}  // namespace weft
