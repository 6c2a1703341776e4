#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/model/names.hpp"
#include "store/model/time.hpp"
#include "store/model/value.hpp"

namespace weft::influxql {

struct SeriesHeading {
  std::string name;  ///< Left out of the answer if empty.
  std::vector<Attribute> tags;
  std::span<const std::string> columns;
};

struct Row {
  std::optional<Time> time;  ///< If there is one, it is the first column.
  std::span<const Value> values;
};

/// One statement's result, made as it is read. What it returns is valid until the next call of the same function.
class Results {
 public:
  virtual ~Results() = default;
  /// Null at the end. A series may turn out to have no rows.
  virtual const SeriesHeading* next_series() = 0;
  /// Null at the end of the series.
  virtual const Row* next_row() = 0;
};

}  // namespace weft::influxql
