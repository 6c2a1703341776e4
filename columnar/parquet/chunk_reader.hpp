#pragma once

#include <memory_resource>
#include <span>
#include <string_view>

#include "columnar/compression.hpp"
#include "columnar/parquet/value_decoder.hpp"

namespace weft::columnar {

/// Reads one field's column chunks, a page at a time. Throws Fault::Invalid.
class ChunkReader {
 public:
  ChunkReader(const ParquetField& field, std::pmr::memory_resource& memory)
      : field_(field), dictionary_room_(memory), page_room_(memory), values_(field, memory) {}

  void open(std::string_view file, const parquet::ColumnChunk& chunk, uint64_t rows);
  /// How many rows the page has left, once it has gone on to one that has some. The chunk must have some.
  size_t rows_at_hand();
  /// Reads no more than those.
  void read(std::span<Value> cells);

 private:
  void take_page();
  void start_data_page(const parquet::DataPageHeader& header, std::string_view bytes);
  void start_data_page(const parquet::DataPageHeaderV2& header, std::string_view stored, uint64_t size);
  void start_rows(int32_t rows);

  ParquetField field_;
  Codec codec_ = Codec::None;
  std::string_view pages_;
  uint64_t later_rows_ = 0;  ///< Those of the chunk, after this page's.
  uint64_t page_rows_ = 0;   ///< Those left.
  Scratch dictionary_room_;
  Scratch page_room_;
  RleDecoder presence_;
  ValueDecoder values_;
};

}  // namespace weft::columnar
