#pragma once

#include <memory>

#include "query/output/format.hpp"
#include "query/output/sink.hpp"
#include "query/request/query_request.hpp"

// The parameters that say how a result looks.

namespace weft {

enum class FormatName { Json, Ndjson, Csv, Line, Arrow, Parquet };

struct Presentation {
  FormatName format = FormatName::Json;
  TextStyle style;
  bool explains = false;  ///< Whether to tell what the rows cost, in place of them.
};

/// The format is by `format`, or else the Accept header, or else JSON.
Presentation requested_presentation(const QueryRequest& request, const cctz::time_zone& zone);
/// Line protocol is never wide: it is for writing back, so each sensor keeps its own lines.
Shape requested_shape(const QueryRequest& request, Shape usual = Shape::Rows);
TimeStyle requested_times(const Parameters& parameters, const cctz::time_zone& zone);

std::unique_ptr<Sink> make_sink(const Presentation& presentation, const Heading& heading, const Resources& resources);

}  // namespace weft
