#pragma once

#include <string>

#include <parquet_types.h>

#include "columnar/parquet/held_cells.hpp"

namespace weft::columnar {

struct WrittenChunk {
  std::string pages;
  parquet::ColumnMetaData metadata;  ///< Its offsets count from the first page.
};

/// Chooses an encoding, and compresses each page with zstd.
WrittenChunk write_chunk(const HeldCells& cells);

}  // namespace weft::columnar
