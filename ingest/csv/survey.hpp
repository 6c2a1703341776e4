#pragma once

#include <string_view>

#include "ingest/csv/columns.hpp"

namespace weft {

/// How to read a file, as settled before any of it is stored.
struct CsvDialect {
  CsvHeader header;
  CsvColumns columns;
  CsvTimes times;
};

/// Goes through the rows up to `end` for what the header cannot tell: the order of day and month, and the decimal
/// marks. Throws Fault::Invalid if they do not settle that, or mostly overwrite each other. `whole` says that no more
/// follow.
void survey(CsvDialect& dialect, const char* end, bool whole, const WriteOptions& options);

}  // namespace weft
