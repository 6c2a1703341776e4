#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/names.hpp"

namespace weft {

/// What a token may do. Admin includes the other two.
enum class Scope : uint8_t { Read, Write, Admin };
constexpr std::array<std::string_view, 3> kScopeNames{"read", "write", "admin"};

using TokenHash = std::array<unsigned char, 32>;

/// A `[tokens.NAME]` table. The secret itself is kept nowhere.
struct Token {
  std::string name;
  TokenHash sha256{};
  std::vector<Scope> scopes;
  std::optional<std::string> space;   ///< The one namespace that it reaches.
  std::vector<std::string> prefixes;  ///< If any, it reaches only the sensors whose ids start with one.
  std::vector<Attribute> tags;        ///< It reaches only the sensors that match these, as those of a selector.
};

/// 256 random bits, as text that needs no escaping in a URL, a header or a shell.
std::string new_secret();
/// Secrets are random, so a plain hash cannot be searched and needs no salt.
TokenHash hash_secret(std::string_view secret);

// These throw Fault::Invalid.
Scope parse_scope(std::string_view name);
/// `tenant=acme`.
Attribute parse_tag(std::string_view text);
TokenHash parse_token_hash(std::string_view hex);

/// The table to put in the settings.
std::string to_toml(const Token& token);

}  // namespace weft
