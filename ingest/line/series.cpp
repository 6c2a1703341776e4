#include "ingest/line/series.hpp"

#include <algorithm>

#include "store/model/line_escapes.hpp"

namespace weft {

std::string_view LineSeries::unescaped(std::string_view name) {
  if (!has_escapes_) return name;
  const size_t start = unescaped_.size();
  append_unescaped_name(unescaped_, name);
  return std::string_view(unescaped_).substr(start);
}

void LineSeries::spell_sensor(bool escape) {
  spelled_.clear();
  const auto append = [&](std::string_view name, char mark) {
    if (escape) {
      append_line_name(spelled_, name);
    } else {
      spelled_ += name;
    }
    spelled_ += mark;
  };
  for (const Tag& tag : tags_) {
    append(tag.key, '=');
    append(tag.value, ',');
  }
  spelled_.pop_back();
  sensor_ = spelled_;
}

const char* LineSeries::read(std::string_view text) {
  has_escapes_ = text.find('\\') != std::string_view::npos;
  unescaped_.clear();
  if (has_escapes_) unescaped_.reserve(text.size());  // So that views of it stay good.
  tags_.clear();

  size_t comma = find_unescaped(text, ',');
  const std::string_view table = text.substr(0, comma);
  table_ = unescaped(table.starts_with("\\#") || table.starts_with("\\\t") ? table.substr(1) : table);
  sensor_ = comma == std::string_view::npos ? "" : text.substr(comma + 1);
  bool sorted = true;
  bool escape = has_escapes_;
  while (comma != std::string_view::npos) {
    text.remove_prefix(comma + 1);
    comma = find_unescaped(text, ',');
    culprit_ = text.substr(0, comma);
    const size_t equals = find_unescaped(culprit_, '=');
    if (equals == 0 || culprit_.empty()) return "has no key";
    if (equals >= culprit_.size()) return "has no value; write it as KEY=VALUE, or if this is CSV add format=csv";
    if (equals == culprit_.size() - 1) return "has no value; leave out a tag that is empty";
    const Tag tag{unescaped(culprit_.substr(0, equals)), unescaped(culprit_.substr(equals + 1))};
    escape = escape || tag.value.find('=') != std::string_view::npos;
    sorted = sorted && (tags_.empty() || tags_.back().key < tag.key);
    tags_.push_back(tag);
  }
  if (!sorted) {
    std::ranges::sort(tags_, {}, &Tag::key);
    if (const auto twin = std::ranges::adjacent_find(tags_, {}, &Tag::key); twin != tags_.end()) {
      culprit_ = twin->key;
      return "is given twice";
    }
  }
  if (tags_.size() == 1 && tags_[0].key == "sensor") {
    sensor_ = tags_[0].value;
  } else if (!tags_.empty() && (escape || !sorted)) {
    spell_sensor(escape);
  }
  return nullptr;
}

}  // namespace weft
