#pragma once

#include <memory>

#include "daemon/handler/route.hpp"

// Small writes that reach a thread together share one batch, so the store looks their names up once, and wakes the
// thread once. Each still gets its own answer.

namespace weft {

bool may_share_batch(const Request& request);
std::unique_ptr<Deferred> shared_upload(const Request& request, WriteOptions&& options);

}  // namespace weft
