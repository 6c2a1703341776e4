#pragma once

#include <functional>
#include <string_view>

#include "daemon/routes/route.hpp"
#include "query/output/json_writer.hpp"

namespace weft {

constexpr std::string_view kJson = "application/json";

using JsonMembers = std::function<void(JsonWriter&)>;

inline Response no_content() { return {.status = 204}; }
/// 200, with one JSON object.
Response json_response(const JsonMembers& write_members);

int status_of(Fault fault);
/// `{"error":message}`, with the headers that the status calls for. `route` is null if the request has none.
Response error_response(const Route* route, int status, std::string_view message, const JsonMembers& more = {});

}  // namespace weft
