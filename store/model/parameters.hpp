#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft {

/// A request's named text parameters, in the order given. Misuse throws Fault::Invalid, naming the parameter.
class Parameters {
 public:
  using Entry = std::pair<std::string, std::string>;

  Parameters() = default;
  explicit Parameters(std::vector<Entry> entries) : entries_(std::move(entries)) {}
  /// Decodes a URL's query, or a form body.
  static Parameters from_form(std::string_view form);
  [[nodiscard]] std::string to_form() const;

  void add(std::string name, std::string value) { entries_.emplace_back(std::move(name), std::move(value)); }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  /// A parameter that may be given once.
  [[nodiscard]] std::optional<std::string_view> one(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  /// `true` or `false`; false when absent.
  [[nodiscard]] bool flag(std::string_view name) const;
  /// The place in `choices` of a parameter's value.
  [[nodiscard]] std::optional<size_t> choice(std::string_view name, std::span<const std::string_view> choices) const;
  /// Refuses any name not in `known`, suggesting the nearest. A known name that ends in a dot is a prefix.
  void allow_only(std::span<const std::string_view> known) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace weft
