#pragma once

#include <cstddef>
#include <memory_resource>
#include <string>
#include <string_view>

#include <parquet_types.h>

#include "columnar/file_bytes.hpp"

// Parquet's metadata to and from Thrift's compact protocol.

namespace weft::columnar {

constexpr std::string_view kParquetMark = "PAR1";

/// A file's footer. Its lists are on the heap, but the same room is held from `memory`, which may refuse it.
class ParquetFooter {
 public:
  /// Throws Fault::Invalid or Fault::TooLarge.
  ParquetFooter(std::string_view file, std::pmr::memory_resource& memory);

  const parquet::FileMetaData& operator*() const { return metadata_; }
  const parquet::FileMetaData* operator->() const { return &metadata_; }

 private:
  parquet::FileMetaData metadata_;
  Scratch room_;
};

/// Throws Fault::Invalid.
parquet::PageHeader take_page_header(std::string_view& bytes);

void append_thrift(const apache::thrift::TBase& value, std::string& out);
/// `metadata` has no row groups: in their place go `count` that `append_thrift` has put in `row_groups`.
void append_footer(const parquet::FileMetaData& metadata, std::string_view row_groups, size_t count, std::string& out);

}  // namespace weft::columnar
