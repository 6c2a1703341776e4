#include "query/output/heading.hpp"

namespace weft {

std::vector<std::string_view> Heading::field_names() const {
  std::vector<std::string_view> names;
  if (names_tables) names.emplace_back("table");
  if (time != TimeField::Absent) names.emplace_back("time");
  if (shape != Shape::Wide) names.emplace_back("sensor");
  if (shape == Shape::Narrow) {
    names.insert(names.end(), {"column", "value"});
  } else {
    names.insert(names.end(), columns.begin(), columns.end());
  }
  return names;
}

}  // namespace weft
