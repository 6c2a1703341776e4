#pragma once

#include "daemon/routes/route.hpp"
#include "ingest/report.hpp"
#include "query/output/json_writer.hpp"

namespace weft {

/// About the most that one batch of a request holds.
size_t batch_bytes(const MemoryBudget& budget);

/// Writes the members `accepted`, `rejected` and `errors`.
void write_report(const Report& report, JsonWriter& json);

/// Parses the request's body and stores it, a batch at a time. The answer comes when the last is on disk.
Response upload(const Request& request, WriteOptions options);

}  // namespace weft
