#include "daemon/access/grant.hpp"

#include <algorithm>

#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "store/model/policy_names.hpp"

namespace weft {

bool Grant::has(Scope scope) const {
  return !token_ || std::ranges::any_of(token_->scopes, [&](Scope own) { return own == scope || own == Scope::Admin; });
}

bool Grant::reaches_namespace(std::string_view space) const {
  return !token_ || !token_->space || *token_->space == space || policy_of(space, *token_->space);
}

void Grant::require(Scope scope) const {
  if (has(scope)) return;
  fail(Fault::Forbidden, "the token {0} lacks the {1} scope; make one with `weft token NAME --scope {1}`",
       in_quotes(token_->name), kScopeNames[static_cast<size_t>(scope)]);
}

void Grant::require_namespace(std::string_view space) const {
  if (reaches_namespace(space)) return;
  fail(Fault::Forbidden, "the token {} reaches only the namespace {}, not {}; name that one, or use another token",
       in_quotes(token_->name), in_quotes(*token_->space), in_quotes(space));
}

void Grant::require_sensor(std::string_view sensor) const {
  if (sensor.starts_with(prefix())) return;
  fail(Fault::Forbidden, "the token {} reaches only sensors whose id starts with {}, and {} does not",
       in_quotes(token_->name), in_quotes(prefix()), in_quotes(sensor));
}

void Grant::require_every_sensor() const {
  if (prefix().empty()) return;
  fail(Fault::Forbidden, "this concerns every sensor, and the token {} has a prefix; use one without",
       in_quotes(token_->name));
}

void Grant::require_everything() const {
  require_every_sensor();
  if (reaches_everything()) return;
  fail(Fault::Forbidden, "this concerns every namespace, and the token {} has only one; use one without a namespace",
       in_quotes(token_->name));
}

}  // namespace weft
