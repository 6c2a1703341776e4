#pragma once

#include "query/planning/selectors.hpp"
#include "query/request/query_request.hpp"
#include "store/model/time_grammar.hpp"

// All of these throw Fault::Invalid on a mistake.

namespace weft {

/// `tz` and `precision`. Relative times count from `now`.
TimeContext requested_clock(const Parameters& parameters, Time now);
/// Also throws on a sensor that the caller may not see.
Selectors requested_selectors(const QueryRequest& request, const TimeContext& clock);
/// For a call that changes something: an empty variable in a script must not select every sensor.
void refuse_empty_prefix(const Parameters& parameters);
/// Reads `temperature>30`.
Condition parse_condition(std::string_view text);

}  // namespace weft
