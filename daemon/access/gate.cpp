#include "daemon/access/gate.hpp"

#include <algorithm>
#include <array>

#include <boost/beast/core/string.hpp>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

using boost::beast::iequals;

/// No public name ends in these, so no web site can point one at this daemon.
constexpr std::array<std::string_view, 4> kPrivateDomains{".localhost", ".local", ".home.arpa", ".internal"};

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  bytes.resize(std::max(size, 0));
  bytes.erase(bytes.find_last_not_of('\0') + 1);  // The padding is decoded too.
  return bytes;
}

/// From `Bearer x`, `Token x`, `Token user:x`, a Basic password or `p=x`.
std::string secret_of(const Caller& caller) {
  if (!caller.password.empty()) return std::string(caller.password);
  const size_t space = caller.authorization.find(' ');
  const size_t start = caller.authorization.find_first_not_of(' ', space);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = caller.authorization.substr(start);
  const std::string text =
      iequals(caller.authorization.substr(0, space), "Basic") ? from_base64(rest) : std::string(rest);
  return text.substr(text.rfind(':') + 1);
}

/// Null if there is none.
const Token* token_with(const std::string& secret, const std::vector<Token>& tokens) {
  if (secret.empty()) return nullptr;
  const TokenHash hash = hash_secret(secret);
  // Sorting by hash lets a fleet have a token for each device; the search's timing tells only of hashes.
  const auto found = std::ranges::lower_bound(tokens, hash, {}, &Token::sha256);
  return found != tokens.end() && CRYPTO_memcmp(found->sha256.data(), hash.data(), hash.size()) == 0 ? &*found
                                                                                                     : nullptr;
}

/// A page can point a name of its own at this machine, and its browser then treats the daemon as the page's site.
void refuse_foreign_host(std::string_view host, const std::vector<std::string>& hosts) {
  const std::string_view name = host.substr(0, host.find(':'));
  const bool numeric = host.starts_with('[') || name.find_first_not_of("0123456789.") == std::string_view::npos;
  const auto is_suffix = [&](std::string_view domain) { return name.ends_with(domain); };
  const auto is_listed = [&](const std::string& listed) { return iequals(listed, name); };
  if (numeric || name.find('.') == std::string_view::npos || std::ranges::any_of(kPrivateDomains, is_suffix) ||
      std::ranges::any_of(hosts, is_listed)) {
    return;
  }
  fail(Fault::Forbidden, "with no tokens, the Host {} is refused; add it to `hosts` under [http], or make a token",
       in_quotes(name));
}

void refuse_foreign_page(const Caller& caller) {
  const size_t scheme_end = caller.origin.find("://");
  const bool own_origin = caller.origin.empty() || (scheme_end != std::string_view::npos &&
                                                    iequals(caller.origin.substr(scheme_end + 3), caller.host));
  if (own_origin && caller.fetch_site != "cross-site" && caller.fetch_site != "same-site") return;
  fail(Fault::Forbidden, "with no tokens, a request from another web page's Origin is refused; make a token");
}

}  // namespace

Gate::Gate(const Settings& settings) { reload(settings); }

void Gate::reload(const Settings& settings) {
  auto policy = std::make_shared<Policy>(Policy{settings.tokens, settings.http.hosts, settings.http.allow_anyone});
  std::ranges::sort(policy->tokens, {}, &Token::sha256);
  const std::scoped_lock lock(mutex_);
  const bool was_guarded_or_declared = policy_ && (policy_->needs_token || policy_->allows_anyone);
  policy->needs_token = !policy->tokens.empty() || (was_guarded_or_declared && !policy->allows_anyone);
  policy_ = std::move(policy);
}

Grant Gate::identify(const Caller& caller, Need need) const {
  const std::shared_ptr<const Policy> policy = (std::scoped_lock(mutex_), policy_);
  if (!policy->needs_token) {
    refuse_foreign_host(caller.host, policy->hosts);
    if (need != Need::Nothing) refuse_foreign_page(caller);
    return {};
  }
  const std::string secret = secret_of(caller);
  if (const Token* token = token_with(secret, policy->tokens)) return Grant({policy, token});
  if (need == Need::Nothing) {
    static const auto powerless = std::make_shared<const Token>();
    return Grant(powerless);
  }
  if (secret.empty()) fail(Fault::Unauthorized, "this needs a token: send the header `Authorization: Bearer TOKEN`");
  fail(Fault::Unauthorized, "the token is not known; `weft token` makes one, and SIGHUP has weftd read it");
}

void require_need(const Grant& grant, Need need) {
  if (need == Need::Read || need == Need::ReadEverything) grant.require(Scope::Read);
  if (need == Need::Write) grant.require(Scope::Write);
  if (need == Need::Admin || need == Need::AdminEverything) grant.require(Scope::Admin);
  if (need == Need::ReadEverything || need == Need::AdminEverything) grant.require_everything();
}

}  // namespace weft
