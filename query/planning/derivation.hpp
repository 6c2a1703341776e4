#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/expression/formula.hpp"
#include "query/pipeline/resources.hpp"
#include "query/planning/query.hpp"

namespace weft {

/// Of `derive`, and of `compute`.
constexpr size_t kMaxExpressions = 256;

/// Refuses bad names, and expressions past the limits. That needs no columns.
void check_expressions(std::string_view parameter, std::span<const NamedExpression> expressions, const Limits& limits);
/// Parses expressions of the columns in `names`, to which each adds its own for those that follow. A formula's
/// positions are places in `names`. Its errors name `parameter`.
std::vector<Formula> parse_expressions(std::string_view parameter, std::span<const NamedExpression> expressions,
                                       std::vector<std::string_view> names, const Limits& limits);

/// A query's derived columns, for any table. A formula's positions are places in `names`.
struct Derivations {
  std::vector<std::string> names;  ///< Of the stored columns that they read, and then their own.
  std::vector<Formula> formulas;

  [[nodiscard]] size_t stored_count() const { return names.size() - formulas.size(); }
};

/// Throws Fault::Invalid on a mistake, such as a name that none of the tables has.
std::shared_ptr<const Derivations> parse_derivations(const Query& query, Views views, const Resources& resources);
/// The same for tables that need not exist yet: any name may be a column's.
std::shared_ptr<const Derivations> parse_derivations(const Query& query, const Limits& limits);

}  // namespace weft
