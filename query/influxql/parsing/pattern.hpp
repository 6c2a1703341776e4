#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "query/influxql/parsing/charge.hpp"

namespace re2 {
class RE2;
}

namespace weft::influxql {

/// A regular expression in RE2's syntax, which is Go's. It matches in linear time. Thread-safe, and cheap to copy.
class Pattern {
 public:
  /// Throws Fault::Invalid if `text` is malformed, or compiles to far more than its own size.
  explicit Pattern(const std::string& text, const Charge& charge = free_of_charge);
  [[nodiscard]] bool found_in(std::string_view text) const;
  /// The only texts that match, sorted, if the pattern is a plain list as Grafana writes one: `^a$`, `^(a|b)$`.
  /// Else none.
  [[nodiscard]] std::vector<std::string> listed_texts() const;

 private:
  // A list is not compiled.
  std::shared_ptr<const std::vector<std::string>> listed_;
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace weft::influxql
