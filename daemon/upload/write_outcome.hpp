#pragma once

#include "daemon/handler/route.hpp"
#include "ingest/report.hpp"
#include "query/output/json_writer.hpp"

namespace weft {

/// Writes the members `accepted`, `rejected` and `errors`.
void write_report(const Report& report, JsonWriter& json);

/// What the parser and then the store made of one request's readings.
class WriteOutcome {
 public:
  /// For the parser to fill.
  Report& report() { return report_; }
  void add_refusal(const Batch& batch, const RefusedRow& refused);
  /// For refusals whose reasons are not made in advance.
  Report& refused_by_store() { return refused_by_store_; }
  /// Joins the store's refusals to the parser's. Call either this or `answer`, once.
  const Report& joined_report();
  /// 204, or 400 with the refusals. Call it once: it also counts and lists them.
  Response answer(const Request& request);

 private:
  Response partial_write(const Request& request);

  Report report_;
  Report refused_by_store_;
};

}  // namespace weft
