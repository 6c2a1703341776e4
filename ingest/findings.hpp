#pragma once

#include <optional>

#include "ingest/csv/dialect.hpp"
#include "ingest/duplicates.hpp"
#include "ingest/json/senml.hpp"

namespace weft {

/// What the passes over a body learn for the one that stores it.
struct Findings {
  Time now = system_time();  ///< The same for all, so that relative times are.
  std::optional<CsvDialect> dialect;
  std::optional<SenmlUnits> units;
  std::optional<Duplicates> duplicates;
};

}  // namespace weft
