#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "config/token.hpp"

namespace weft {

/// What one request may do. Each `require` throws Fault::Forbidden, saying what the token lacks.
class Grant {
 public:
  /// Anything: for a daemon with no tokens.
  Grant() = default;
  explicit Grant(std::shared_ptr<const Token> token) : token_(std::move(token)) {}

  [[nodiscard]] bool has(Scope scope) const;
  /// A token for the namespace `DB` also reaches its retention policies, `DB/POLICY`.
  [[nodiscard]] bool reaches_namespace(std::string_view space) const;
  [[nodiscard]] bool reaches_every_sensor() const { return prefixes().empty() && tags().empty(); }
  [[nodiscard]] bool reaches_everything() const { return reaches_every_sensor() && (!token_ || !token_->space); }
  /// Whether its prefixes allow the id.
  [[nodiscard]] bool reaches_id(std::string_view sensor) const;
  /// These two are as in a `Token`.
  [[nodiscard]] std::span<const std::string> prefixes() const;
  [[nodiscard]] std::span<const Attribute> tags() const;
  /// A tenant must not even learn the names of what lies out of its reach.
  [[nodiscard]] bool is_tenant() const { return !tags().empty(); }
  /// Empty if it needed no token.
  [[nodiscard]] std::string_view token_name() const { return token_ ? std::string_view(token_->name) : ""; }

  bool operator==(const Grant&) const = default;

  void require(Scope scope) const;
  void require_namespace(std::string_view space) const;
  void require_id(std::string_view sensor) const;
  /// `attributes` are the sensor's.
  void require_tags(std::string_view sensor, std::span<const Attribute> attributes) const;
  /// For a change to the attribute of that name.
  void require_attribute(std::string_view name) const;
  /// For what touches a whole table or namespace.
  void require_every_sensor() const;
  /// For what touches the whole daemon.
  void require_everything() const;

 private:
  std::shared_ptr<const Token> token_;
};

}  // namespace weft
