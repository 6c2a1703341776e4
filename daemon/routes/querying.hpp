#pragma once

#include <memory>

#include "daemon/routes/route.hpp"
#include "query/endpoints.hpp"

// What the routes that run queries share.

namespace weft {

Resources resources_of(const Request& request);
/// The URL's parameters, and then those of a form body.
Parameters with_form_body(const Request& request);
Response streamed(std::unique_ptr<Answer> answer);

}  // namespace weft
