#pragma once

#include "daemon/handler/route.hpp"

namespace weft {

/// Whether the good readings are stored beside those that cannot be parsed.
enum class PartialWrite { Accepted, Refused };

/// Parses the request's body and stores it. The answer comes when all of it is on disk.
Response upload(const Request& request, WriteOptions&& options, PartialWrite partial = PartialWrite::Accepted);

}  // namespace weft
