#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/model/chunk.hpp"
#include "store/model/names.hpp"

namespace weft::influxql {

struct SeriesHeading {
  std::string name;  ///< Left out of the answer if empty.
  std::vector<Attribute> tags;
  std::span<const std::string> columns;
};

/// Some rows of one series, never none. A missing cell and one of type Null are both null.
struct Rows {
  size_t size = 0;
  std::span<const Time> times;  ///< If there are any, they are the first column.
  std::vector<const Column*> columns;
};

/// One statement's result, made as it is read. What it returns is valid until the next call of the same function.
class Results {
 public:
  virtual ~Results() = default;
  /// Null at the end. A series may turn out to have no rows.
  virtual const SeriesHeading* next_series() = 0;
  /// Null at the end of the series.
  virtual const Rows* next_rows() = 0;
};

}  // namespace weft::influxql
