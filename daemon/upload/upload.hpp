#pragma once

#include "daemon/handler/route.hpp"

namespace weft {

/// Parses the request's body and stores it. The answer comes when all of it is on disk.
Response upload(const Request& request, WriteOptions&& options);

}  // namespace weft
