#pragma once

#include <optional>

#include "query/output/format.hpp"
#include "query/request/selectors.hpp"

// The parameters that say how a result looks.

namespace weft {

enum class FormatName { Json, Ndjson, Csv, Line };

/// By `format`, or else the Accept header, or else JSON.
FormatName requested_format(const QueryRequest& request);
std::unique_ptr<Format> make_format(FormatName name, const Heading& heading);
/// Line protocol is never wide: it is for writing back, so each sensor keeps its own lines.
Shape requested_shape(const QueryRequest& request, Shape usual = Shape::Rows);
KeyOrder requested_order(const Parameters& parameters, KeyOrder usual);
/// With a decimal comma, cells are parted by semicolons unless `separator` says otherwise.
CsvStyle requested_csv_style(const QueryRequest& request);
TimeStyle requested_times(const Parameters& parameters, const Selectors& selectors);

}  // namespace weft
