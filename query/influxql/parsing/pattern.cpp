#include "query/influxql/parsing/pattern.hpp"

#include <cctype>

#include <re2/re2.h>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "store/model/names.hpp"

namespace weft::influxql {

Pattern::Pattern(const std::string& text) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  // In proportion, because a dashboard variable becomes one alternative for each of its values.
  options.set_max_mem(static_cast<int64_t>(256 * kKiB + 64 * text.size()));
  compiled_ = std::make_shared<const RE2>(text, options);
  if (!compiled_->ok()) {
    fail(Fault::Invalid, "bad regular expression {}: {}", in_quotes(text), in_quotes(compiled_->error()));
  }
}

bool Pattern::found_in(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

std::vector<std::string> Pattern::listed_texts() const {
  constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";
  std::string_view list = compiled_->pattern();
  if (!list.starts_with('^') || !list.ends_with('$')) return {};
  list = list.substr(1, list.size() - 2);
  const bool grouped = list.starts_with('(') && list.ends_with(')');
  if (grouped) list = list.substr(1, list.size() - 2);

  std::vector<std::string> texts(1);
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '|' && grouped) {
      texts.emplace_back();
    } else if (list[at] == '\\' && at + 1 < list.size() && std::ispunct(static_cast<unsigned char>(list[at + 1]))) {
      texts.back() += list[++at];
    } else if (kSpecial.find(list[at]) == std::string_view::npos) {
      texts.back() += list[at];
    } else {
      return {};
    }
  }
  return texts;
}

}  // namespace weft::influxql
