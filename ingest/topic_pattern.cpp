#include "ingest/topic_pattern.hpp"

#include <algorithm>
#include <utility>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

/// Parts a level into the rest, and the name in a `{tag.NAME}` that ends it. That name is empty if it has none.
std::pair<std::string_view, std::string_view> split_tag(std::string_view level) {
  constexpr std::string_view kStart = "{tag.";
  const size_t at = level.find(kStart);
  if (at == std::string_view::npos || level.find('}', at) != level.size() - 1) return {level, {}};
  const std::string_view rest = level.substr(0, at);
  const std::string_view name = level.substr(at + kStart.size(), level.size() - at - kStart.size() - 1);
  const bool is_of_one_level = rest.empty() || rest == "{sensor}" || rest == "{column}" || rest == "{table}";
  if (!is_of_one_level || name.empty() || name.ends_with("...") || name_problem(name, Limits{}.name_bytes))
    return {level, {}};
  return {rest.empty() ? "+" : rest, name};
}

}  // namespace

TopicPattern::TopicPattern(std::string_view pattern) {
  if (pattern.empty()) fail(Fault::Invalid, "a topic is empty; write one such as tele/{{sensor}}/SENSOR");
  for (size_t start = 0; start <= pattern.size();) {
    const std::string_view whole = pattern.substr(start, pattern.find('/', start) - start);
    start += whole.size() + 1;
    const auto [text, tag] = split_tag(whole);
    Level level{text.ends_with("...}") ? "#" : "+", nullptr, std::string(tag)};
    if (!tag.empty() && std::ranges::count(levels_, tag, &Level::tag) > 0)
      fail(Fault::Invalid, "topic {} gives the attribute {} twice", Quoted{pattern}, Quoted{tag});
    if (text == "{sensor}" || text == "{sensor...}") {
      level.name = &TopicNames::sensor;
    } else if (text == "{column}" || text == "{column...}") {
      level.name = &TopicNames::column;
    } else if (text == "{table}") {
      level.name = &TopicNames::table;
    } else if (text == "+" || text == "#" || text.find_first_of("{}+#") == std::string_view::npos) {
      level.filter = text;
    } else {
      fail(Fault::Invalid,
           "topic {} has the level {}; a whole level may be +, #, {{sensor}}, {{column}}, {{table}} or {{tag.NAME}}",
           Quoted{pattern}, Quoted{text});
    }
    if (level.filter == "#" && start <= pattern.size()) {
      fail(Fault::Invalid, "in topic {}, {} must be the last level", Quoted{pattern}, Quoted{text});
    }
    filter_.append(levels_.empty() ? "" : "/").append(level.filter);
    levels_.push_back(std::move(level));
  }
  // A shared subscription's messages come without its two leading levels.
  if (pattern.starts_with("$share/") && levels_.size() > 2) levels_.erase(levels_.begin(), levels_.begin() + 2);
}

std::optional<TopicNames> TopicPattern::match(std::string_view topic) const {
  TopicNames names;
  size_t next = 0;
  for (size_t start = 0; start <= topic.size();) {
    if (next == levels_.size()) return std::nullopt;
    const Level& level = levels_[next];
    const std::string_view text = topic.substr(start, topic.find('/', start) - start);
    const bool wild = level.filter == "+" || level.filter == "#";
    if (wild ? start == 0 && text.starts_with('$') : text != level.filter) return std::nullopt;
    if (level.name != nullptr) {
      std::string& name = names.*level.name;
      if (!name.empty()) name += level.name == &TopicNames::column ? '.' : '/';
      name += text;
    }
    if (!level.tag.empty() && !text.empty()) names.attributes.push_back({level.tag, std::string(text)});
    start += text.size() + 1;
    if (level.filter != "#") ++next;
  }
  return next == levels_.size() || levels_[next].filter == "#" ? std::optional(names) : std::nullopt;
}

}  // namespace weft
