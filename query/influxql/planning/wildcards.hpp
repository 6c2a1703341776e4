#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/influxql/parsing/charge.hpp"
#include "query/influxql/planning/measurement.hpp"

// `*` and /regex/ stand for the names that any of a statement's measurements has.

namespace weft::influxql {

/// The tags that a statement groups by, sorted.
std::vector<std::string> grouping_tags(const Statement& statement, std::span<const Measurement> measurements);

/// The statement's fields, with each wildcard replaced by one field for every name that it covers.
std::vector<SelectedField> expanded_fields(const Statement& statement, std::span<const Measurement> measurements,
                                           const Resources& resources, const Charge& charge);

}  // namespace weft::influxql
