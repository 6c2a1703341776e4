#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "query/pipeline/resources.hpp"
#include "store/model/parameters.hpp"
#include "store/table_view.hpp"

namespace weft {

struct QueryRequest {
  Parameters parameters;
  std::string accept;  ///< The Accept header.
  /// If set, throws for a selector that plainly names sensors which the caller may not see.
  std::function<void(const SensorSelector&)> confine;
  Resources resources;
  /// If set, whether the caller may see a sensor: for readings that do not come through its store. It never blocks.
  std::function<bool(const TableName&, std::string_view sensor)> reaches;
};

}  // namespace weft
