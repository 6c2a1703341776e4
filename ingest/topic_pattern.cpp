#include "ingest/topic_pattern.hpp"

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {

TopicPattern::TopicPattern(std::string_view pattern) {
  if (pattern.empty()) fail(Fault::Invalid, "a topic is empty; write one such as tele/{{sensor}}/SENSOR");
  for (size_t start = 0; start <= pattern.size();) {
    const std::string_view text = pattern.substr(start, pattern.find('/', start) - start);
    start += text.size() + 1;
    Level level{text.ends_with("...}") ? "#" : "+"};
    if (text == "{sensor}" || text == "{sensor...}") {
      level.name = &TopicNames::sensor;
    } else if (text == "{column}" || text == "{column...}") {
      level.name = &TopicNames::column;
    } else if (text == "{table}") {
      level.name = &TopicNames::table;
    } else if (text == "+" || text == "#" || text.find_first_of("{}+#") == std::string_view::npos) {
      level.filter = text;
    } else {
      fail(Fault::Invalid, "topic {} has the level {}; a whole level may be +, #, {{sensor}}, {{column}} or {{table}}",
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
    start += text.size() + 1;
    if (level.filter != "#") ++next;
  }
  return next == levels_.size() || levels_[next].filter == "#" ? std::optional(names) : std::nullopt;
}

}  // namespace weft
