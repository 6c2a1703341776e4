#include "config/section.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "config/memory_size.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
  fail(Fault::Invalid, "expected a string in quotes");
}

}  // namespace

struct Section::State {
  const toml::table& table;
  const std::filesystem::path& file;
  std::string prefix;  ///< The names of the tables around a key, each with a dot.
  std::vector<std::string> asked;

  [[nodiscard]] std::string place(const toml::node& node) const {
    return fmt::format("{} line {}", file.string(), node.source().begin.line);
  }

  const toml::node* find(std::string_view key) {
    asked.emplace_back(key);
    return table.get(key);
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const {
    fail(Fault::Invalid, "{}: {}{}: {}", place(*table.get(key)), prefix, key, problem);
  }

  void read(std::string_view key, const std::function<void(const toml::node&)>& take) {
    try {
      if (const toml::node* node = find(key)) take(*node);
    } catch (const Error& error) {
      refuse(key, error.what());
    }
  }

  void visit(const Visitor& visitor) {
    Section section(*this);
    visitor(section);
    std::vector<std::string_view> known(asked.begin(), asked.end());
    std::ranges::sort(known);
    for (const auto& [key, node] : table) {
      if (std::ranges::binary_search(known, key.str())) continue;
      const std::string nearest = suggestion(key.str(), known);
      refuse(key.str(),
             "unknown setting" +
                 (nearest.empty() ? fmt::format("; those that belong here are {}", fmt::join(known, ", ")) : nearest));
    }
  }

  void visit_child(std::string_view key, const toml::node& node, const Visitor& visitor) const {
    if (!node.is_table()) refuse(key, fmt::format("expected a table, headed [{}{}]", prefix, key));
    State{*node.as_table(), file, fmt::format("{}{}.", prefix, key)}.visit(visitor);
  }
};

void Section::parse(std::string_view toml, const std::filesystem::path& file, const Visitor& visit) {
  try {
    State{toml::parse(toml), file}.visit(visit);
  } catch (const toml::parse_error& error) {
    fail(Fault::Invalid, "{} line {}: {}", file.string(), error.source().begin.line, error.description());
  }
}

void Section::read_text(std::string_view key, const TextVisitor& take) {
  state_.read(key, [&](const toml::node& node) {
    if (!node.is_string()) fail(Fault::Invalid, "expected a string in quotes");
    take(node.as_string()->get());
  });
}

void Section::read_list(std::string_view key, const TextVisitor& take) {
  state_.read(key, [&](const toml::node& node) {
    if (!node.is_array()) return take(scalar_text(node));
    for (const toml::node& element : *node.as_array()) take(scalar_text(element));
  });
}

void Section::read(std::string_view key, std::string& text) {
  read_text(key, [&](const std::string& given) { text = given; });
}

void Section::read(std::string_view key, bool& flag) {
  state_.read(key, [&](const toml::node& node) {
    if (!node.is_boolean()) fail(Fault::Invalid, "expected true or false");
    flag = node.as_boolean()->get();
  });
}

void Section::read(std::string_view key, std::filesystem::path& path) {
  read_text(key, [&](const std::string& given) {
    if (given.empty()) fail(Fault::Invalid, "expected a path");
    path = state_.file.parent_path() / given;
  });
}

void Section::read_choice(std::string_view key, std::span<const std::string_view> choices, std::string& chosen) {
  read_text(key, [&](const std::string& given) {
    if (std::ranges::find(choices, given) == choices.end()) {
      fail(Fault::Invalid, "{} is not one of: {}", in_quotes(given), fmt::join(choices, ", "));
    }
    chosen = given;
  });
}

void Section::read_duration(std::string_view key, Duration least, Duration most, Duration& duration) {
  state_.read(key, [&](const toml::node& node) {
    duration = node.value_exact<int64_t>() == 0 ? 0 : parse_duration(scalar_text(node));
    if (duration < least || duration > most) {
      fail(Fault::Invalid, "expected from {} to {}", format_duration(least), format_duration(most));
    }
  });
}

void Section::read_size(std::string_view key, size_t least, size_t most, size_t& bytes) {
  state_.read(key, [&](const toml::node& node) { bytes = parse_size(scalar_text(node), least, most); });
}

std::optional<size_t> Section::count(std::string_view key, size_t least, size_t most) {
  std::optional<size_t> count;
  state_.read(key, [&](const toml::node& node) {
    count = node.value_exact<int64_t>();
    if (!count || *count < least || *count > most) {
      fail(Fault::Invalid, "expected a whole number from {} to {}", least, most);
    }
  });
  return count;
}

void Section::read_secret(std::string_view key, std::string_view key_file, std::string& secret) {
  read(key, secret);
  std::filesystem::path file;
  read(key_file, file);
  if (file.empty()) return;
  if (has(key)) state_.refuse(key_file, fmt::format("give this or {}, not both", key));
  std::ifstream lines(file);
  if (!std::getline(lines, secret)) state_.refuse(key_file, fmt::format("cannot read a line from {}", file.string()));
}

void Section::table(std::string_view key, const Visitor& visit) {
  if (const toml::node* node = state_.find(key)) state_.visit_child(key, *node, visit);
}

void Section::tables(std::string_view key, const Visitor& visit) {
  const toml::node* node = state_.find(key);
  if (node == nullptr) return;
  if (!node->is_array()) return state_.visit_child(key, *node, visit);
  for (const toml::node& element : *node->as_array()) state_.visit_child(key, element, visit);
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, node] : state_.table) keys.emplace_back(key.str());
  return keys;
}

bool Section::has(std::string_view key) const { return state_.table.contains(key); }

std::string Section::origin() const { return state_.place(state_.table); }

void Section::refuse(std::string_view problem) const {
  fail(Fault::Invalid, "{}: {}: {}", origin(), state_.prefix.substr(0, state_.prefix.size() - 1), problem);
}

}  // namespace weft
