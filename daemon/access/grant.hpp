#pragma once

#include <memory>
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
  [[nodiscard]] bool reaches_everything() const { return prefix().empty() && (!token_ || !token_->space); }
  [[nodiscard]] bool reaches_every_sensor() const { return prefix().empty(); }
  /// What every sensor that it reaches starts with.
  [[nodiscard]] std::string_view prefix() const { return token_ ? std::string_view(token_->prefix) : ""; }

  bool operator==(const Grant&) const = default;

  void require(Scope scope) const;
  void require_namespace(std::string_view space) const;
  void require_sensor(std::string_view sensor) const;
  /// For what touches a whole table or namespace.
  void require_every_sensor() const;
  /// For what touches the whole daemon.
  void require_everything() const;

 private:
  std::shared_ptr<const Token> token_;
};

}  // namespace weft
