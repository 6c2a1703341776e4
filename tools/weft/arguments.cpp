#include "tools/weft/arguments.hpp"

#include <algorithm>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {

Parameters parameters_among(const Parameters& arguments, std::span<const Option> options) {
  Parameters parameters;
  for (const auto& [name, value] : arguments.entries()) {
    if (std::ranges::find(options, name, &Option::name) == options.end()) continue;
    if (name == "tag") {
      const auto [attribute, wanted] = name_and_value(value);
      parameters.add("tag." + attribute, wanted);
    } else {
      parameters.add(name, value);
    }
  }
  return parameters;
}

Parameters::Entry name_and_value(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    fail(Fault::Invalid, "expected NAME=VALUE, but found {}", in_quotes(text));
  }
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

}  // namespace weft
