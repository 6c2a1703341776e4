#include "query/output/format.hpp"

namespace weft {

std::vector<std::string_view> Heading::field_names() const {
  if (shape == Shape::Narrow) return {"time", "sensor", "column", "value"};
  std::vector<std::string_view> names{"time"};
  if (shape == Shape::Rows) names.emplace_back("sensor");
  names.insert(names.end(), columns.begin(), columns.end());
  return names;
}

}  // namespace weft
