#pragma once

#include <memory>

#include "query/request/query_parameters.hpp"
#include "query/result/answer.hpp"
#include "query/result/result.hpp"

namespace weft {

/// Streams the result's page in its format; or, to explain it, runs through the page and tells what that cost.
std::unique_ptr<Answer> answer_with_page(std::unique_ptr<Result> result, const Presentation& presentation,
                                         Cursors cursors);

}  // namespace weft
