#include "config/token.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <toml++/toml.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

std::string hex(const TokenHash& bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

}  // namespace

std::string new_secret() {
  TokenHash random{};
  if (RAND_bytes(random.data(), random.size()) != 1) fail(Fault::Unavailable, "the system gives no random bytes");
  return "weft_" + hex(random);
}

TokenHash hash_secret(std::string_view secret) {
  TokenHash hash{};
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), hash.data());
  return hash;
}

Scope parse_scope(std::string_view name) {
  const auto* found = std::ranges::find(kScopeNames, name);
  if (found == kScopeNames.end()) fail(Fault::Invalid, "{} is not a scope; use read, write or admin", in_quotes(name));
  return static_cast<Scope>(found - kScopeNames.begin());
}

Attribute parse_tag(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos || equals + 1 == text.size())
    fail(Fault::Invalid, "the tag {} is not NAME=VALUE, as in tenant=acme", in_quotes(text));
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

TokenHash parse_token_hash(std::string_view hex) {
  TokenHash hash{};
  size_t size = 0;
  // The text is not echoed: it may be a secret that was pasted in the wrong place.
  if (OPENSSL_hexstr2buf_ex(hash.data(), hash.size(), &size, std::string(hex).c_str(), '\0') != 1 ||
      size != hash.size()) {
    fail(Fault::Invalid, "expected the 64 hexadecimal digits of the hash that `weft token` prints, not the token");
  }
  return hash;
}

std::string to_toml(const Token& token) {
  toml::array scopes;
  for (const Scope scope : token.scopes) scopes.push_back(kScopeNames[static_cast<size_t>(scope)]);
  toml::table fields{{"sha256", hex(token.sha256)}, {"scopes", scopes}};
  if (token.space) fields.insert("namespace", *token.space);
  toml::array prefixes;
  for (const std::string& prefix : token.prefixes) prefixes.push_back(prefix);
  if (prefixes.size() == 1) fields.insert("prefix", token.prefixes[0]);
  if (prefixes.size() > 1) fields.insert("prefix", prefixes);
  toml::array tags;
  for (const Attribute& tag : token.tags) tags.push_back(tag.name + '=' + tag.value);
  if (!tags.empty()) fields.insert("tag", tags);
  const toml::table document{{"tokens", toml::table{{token.name, fields}}}};
  std::ostringstream text;
  text << toml::toml_formatter(document, toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

}  // namespace weft
