#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"
#include "daemon/access/grant.hpp"

namespace weft {

/// What a route asks of a request's token. `ConfinedStore` then keeps the handler within the token's reach.
enum class Need {
  Nothing,
  AnyToken,  ///< The scope depends on the request, and `ConfinedStore` checks it.
  Read,
  Write,
  Admin,
  ReadEverything,   ///< With no namespace, prefix or tag.
  AdminEverything,  ///< With no namespace, prefix or tag.
};

/// Throws Fault::Forbidden.
void require_need(const Grant& grant, Need need);

/// What a request says of who sent it. Each is empty when absent.
struct Caller {
  std::string_view authorization;
  std::string_view password;  ///< The parameter `p`.
  std::string_view host;
  std::string_view origin;
  std::string_view fetch_site;  ///< Sec-Fetch-Site.
};

/// Decides who comes in. Thread-safe.
class Gate {
 public:
  explicit Gate(const Settings& settings);

  /// Takes up other tokens and host names. Losing the last token, or `allow`, shuts everyone out: it never opens up.
  void reload(const Settings& settings);
  /// What the caller may do, which need not meet `need`. Throws Fault::Unauthorized or Fault::Forbidden.
  [[nodiscard]] Grant identify(const Caller& caller, Need need) const;

 private:
  struct Policy {
    std::vector<Token> tokens;
    std::vector<std::string> hosts;
    bool allows_anyone;
    bool needs_token;
  };

  mutable std::mutex mutex_;
  std::shared_ptr<const Policy> policy_;
};

}  // namespace weft
