#include "daemon/access/grant.hpp"

#include <algorithm>

#include "store/model/attribute_match.hpp"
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

bool Grant::reaches_id(std::string_view sensor) const {
  return prefixes().empty() ||
         std::ranges::any_of(prefixes(), [&](const std::string& prefix) { return sensor.starts_with(prefix); });
}

std::span<const std::string> Grant::prefixes() const {
  return token_ ? token_->prefixes : std::span<const std::string>();
}

std::span<const Attribute> Grant::tags() const { return token_ ? token_->tags : std::span<const Attribute>(); }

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

void Grant::require_id(std::string_view sensor) const {
  if (reaches_id(sensor)) return;
  std::string allowed;
  for (const std::string& prefix : prefixes()) allowed.append(allowed.empty() ? "" : " or ").append(in_quotes(prefix));
  fail(Fault::Forbidden, "the token {} reaches only sensors whose id starts with {}, and {} does not",
       in_quotes(token_->name), allowed, in_quotes(sensor));
}

void Grant::require_tags(std::string_view sensor, std::span<const Attribute> attributes) const {
  if (has_attributes(attributes, tags())) return;
  std::string needed;
  for (const Attribute& tag : tags())
    needed.append(needed.empty() ? "" : ", ").append(in_quotes(tag.name + '=' + tag.value));
  fail(Fault::Forbidden,
       "the token {} reaches only sensors with {}, and {} is not one; a new sensor needs that among the tags of its id",
       in_quotes(token_->name), needed, in_quotes(sensor));
}

void Grant::require_attribute(std::string_view name) const {
  if (std::ranges::count(tags(), name, &Attribute::name) == 0) return;
  fail(Fault::Forbidden, "the token {} is confined by the attribute {}, so it cannot change it",
       in_quotes(token_->name), in_quotes(name));
}

void Grant::require_every_sensor() const {
  if (reaches_every_sensor()) return;
  fail(Fault::Forbidden, "this concerns every sensor, and the token {} has a {}; use one without",
       in_quotes(token_->name), is_tenant() ? "tag" : "prefix");
}

void Grant::require_everything() const {
  require_every_sensor();
  if (reaches_everything()) return;
  fail(Fault::Forbidden, "this concerns every namespace, and the token {} has only one; use one without a namespace",
       in_quotes(token_->name));
}

}  // namespace weft
