#include "store/model/csv_marks.hpp"

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

std::optional<char> mark_of(const Parameters& parameters, std::string_view name, std::string_view allowed,
                            std::string_view allowed_in_words) {
  auto text = parameters.one(name);
  if (!text) return std::nullopt;
  if (text == "comma") text = ",";
  if (text == "semicolon") text = ";";
  if (text == "tab" || text == "\\t") text = "\t";
  if (text == "space") text = " ";
  if (text == "point") text = ".";
  if (text->size() != 1 || allowed.find(text->front()) == std::string_view::npos) {
    fail(Fault::Invalid, "{} is {}, but must be {}", name, in_quotes(*text), allowed_in_words);
  }
  return text->front();
}

}  // namespace

CsvMarks CsvMarks::from(const Parameters& parameters) {
  return {mark_of(parameters, "separator", ",;\t |", "comma, semicolon, tab, space or |"),
          mark_of(parameters, "decimal", ".,", "point or comma")};
}

}  // namespace weft
