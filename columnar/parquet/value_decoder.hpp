#pragma once

#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "columnar/file_bytes.hpp"
#include "columnar/parquet/fields.hpp"
#include "columnar/parquet/integer_decoders.hpp"

namespace weft::columnar {

/// Gives the values in one column's pages, in any encoding. Nulls take no place there. Throws Fault::Invalid.
class ValueDecoder {
 public:
  ValueDecoder(const ParquetField& field, std::pmr::memory_resource& memory)
      : field_(field), entry_starts_(memory), built_(memory), last_text_(&memory) {}

  /// The bytes given to these must last until they are replaced.
  void set_dictionary(std::string_view bytes, uint32_t entries);
  void start_page(parquet::Encoding::type encoding, std::string_view bytes);

  /// Their text lasts until the next call.
  void read(std::span<Value> values);

 private:
  std::string_view take_plain(std::string_view& bytes) const;
  [[nodiscard]] Value entry(uint32_t index) const;
  void open_page();
  void read_with_prefixes(std::span<Value> values);
  void read_split(std::span<Value> values);

  ParquetField field_;
  std::string_view dictionary_;
  uint32_t entries_ = 0;
  Scratch entry_starts_;
  const uint32_t* starts_ = nullptr;  ///< Of the entries, if they vary in width.

  parquet::Encoding::type encoding_ = parquet::Encoding::PLAIN;
  std::string_view bytes_;
  bool is_open_ = false;  ///< A page of nulls need not have even its encoding's header.
  uint64_t place_ = 0;    ///< How many values the page has given.
  RleDecoder runs_;
  DeltaDecoder numbers_;  ///< Or the lengths of texts.
  DeltaDecoder prefixes_;
  Scratch built_;
  std::pmr::string last_text_;
};

}  // namespace weft::columnar
