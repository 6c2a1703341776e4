#include <algorithm>
#include <cstdint>

#include "store/model/error.hpp"
#include "store/model/line_escapes.hpp"
#include "store/model/parameters.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto parameters = Parameters::from_form(text);
  require(std::ranges::equal(Parameters::from_form(parameters.to_form()).entries(), parameters.entries()),
          "a form reads back");
  require(!name_problem(in_quotes(text), SIZE_MAX), "quoted text is plain");
  require(canonical_column(canonical_column(text)) == canonical_column(text), "a column has one spelling");
  if (const auto tags = tags_in(text)) {
    std::string spelled;
    for (const Attribute& tag : *tags) {
      append_line_name(spelled += ',', tag.name);
      append_line_name(spelled += '=', tag.value);
    }
    require(spelled.substr(1) == text, "tags have one spelling");
  }
  return 0;
}
