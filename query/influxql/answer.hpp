#pragma once

#include <functional>
#include <memory>

#include "query/pipeline/resources.hpp"
#include "query/result/answer.hpp"
#include "store/model/parameters.hpp"
#include "store/store.hpp"

namespace weft::influxql {

/// InfluxDB's /query, without HTTP. It reads the parameters `q`, `db`, `rp`, `epoch`, `params`, `chunked` and
/// `chunk_size`, and throws Fault::Invalid if one is malformed. Statements run as the answer is read, so `store` must
/// outlive it.
/// `require_read` is called before any of a statement that reads is parsed, and throws if the caller may not.
///
/// A statement that fails has an `error` in its result, and those after it are not run. What is no fault of the
/// statement (a token that does not allow it, a busy or failing store) is thrown instead while nothing has been sent.
/// If `accept` asks for CSV, every failure is thrown.
std::unique_ptr<Answer> answer_query(Store& store, const Parameters& parameters, std::string_view accept,
                                     const Resources& resources, const std::function<void()>& require_read);

}  // namespace weft::influxql
