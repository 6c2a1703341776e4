#pragma once

#include <memory>

#include "query/result/result.hpp"

namespace weft {

/// Stands in for a result that is all of one selection's cells, as `Preview::skim` describes. Totals show which
/// sensors have only floats or only text in a column, often with nothing decoded. Other columns are read, in no order.
std::unique_ptr<Sheets> skim_selection(const Result& result);

}  // namespace weft
