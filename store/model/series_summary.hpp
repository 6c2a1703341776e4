#pragma once

#include "store/model/kept_cell.hpp"
#include "store/model/sums.hpp"

namespace weft {

/// Which members of a `SeriesSummary` are wanted, or known. Its counts always are.
struct SummaryParts {
  bool totals = false;
  bool ends = false;
  bool deviation = false;
  bool area = false;  ///< Comes with the ends.
  bool rise = false;
  bool own_time = false;  ///< In place of its bucket's. Only lasting summaries are then used, each on its own.

  void add(SummaryParts more) {
    *this = {totals || more.totals, ends || more.ends, deviation || more.deviation,
             area || more.area,     rise || more.rise, own_time || more.own_time};
  }
};

/// All that the aggregates which can be merged need to know of some consecutive cells of one sensor and column.
struct SeriesSummary {
  uint32_t sensor = 0;
  uint32_t column = 0;
  Time time = 0;  ///< The start of its bucket.
  Totals totals;
  KeptCell first;
  KeptCell second_last;  ///< Null if there is only one.
  KeptCell last;
  Deviation deviation;
  HeldArea area;  ///< From the first cell's time up to the last's.
  Rise rise;      ///< At each of the cells, the first too.
};

}  // namespace weft
