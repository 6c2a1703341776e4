#pragma once

#include <string_view>
#include <vector>

#include "daemon/handler/request.hpp"
#include "query/endpoints.hpp"

// From a route's request to what `query/` takes.

namespace weft {

Resources resources_of(const Request& request);
/// The URL's parameters, counted against the request's memory.
Parameters from_url(const Request& request);
QueryRequest query_of(const Request& request, Parameters parameters);
/// For `Route::parameters`.
std::vector<std::string_view> names(Endpoint endpoint);

}  // namespace weft
