#pragma once

#include <vector>

#include <parquet_types.h>

#include "columnar/cell_layout.hpp"
#include "columnar/schema.hpp"

// Parquet's types to and from Weft's.

namespace weft::columnar {

/// Where a field lies in each row group, and how.
struct ParquetField {
  size_t chunk = 0;
  parquet::Physical::type physical = parquet::Physical::BOOLEAN;
  bool is_optional = false;
  CellLayout cell;
};

struct ParquetSchema {
  Schema schema;
  std::vector<ParquetField> fields;
  size_t chunks = 0;  ///< In each row group. A nested field has one for each of its leaves.
};

/// Throws Fault::Invalid.
ParquetSchema read_schema(const parquet::FileMetaData& footer);

parquet::Physical::type physical_type_of(Type type);
/// A footer with no rows.
parquet::FileMetaData footer_of(const Schema& schema);

}  // namespace weft::columnar
