#pragma once

#include "ingest/csv/columns.hpp"

namespace weft {

/// How to read a file, as settled before any of it is stored.
struct CsvDialect {
  CsvHeader header;
  CsvColumns columns;
  CsvTimes times;
};

}  // namespace weft
