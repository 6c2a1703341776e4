#pragma once

#include <span>
#include <vector>

#include "columnar/table_writer.hpp"
#include "query/output/columnar/file_layout.hpp"

namespace weft {

/// Turns a sheet into arrays for the fields of a file, some rows at a time.
class SheetArrays {
 public:
  /// The arrays usually fit a core's cache. Those of very wide rows take up to `max_bytes`, or one row's.
  SheetArrays(const Heading& heading, const FileLayout& layout, size_t max_bytes);

  /// The sheet must stay until all its rows are taken.
  void start(Sheet& sheet);
  [[nodiscard]] bool done() const { return row_ == size_; }
  /// Good until the next call.
  std::span<const columnar::Array> next();
  [[nodiscard]] size_t size_bytes() const;

 private:
  /// A column's cells by the chunk's row, as its field wants them.
  struct DenseColumn {
    const Column* source = nullptr;
    Buffer<uint64_t> bits;  ///< These two are empty if the source serves as it is.
    Buffer<uint8_t> present;
  };

  [[nodiscard]] bool suits_columns(const Sheet& sheet) const;
  void spread(const Column& column, size_t rows);
  void gather_columns(size_t count);
  void fill_from_rows(size_t count);
  void put(const FileLayout::Values& values, size_t row, const Value& value);
  void fill_keys(size_t count, auto time_at, auto group_at);
  void scale_times(columnar::Array& times) const;

  const Heading& heading_;
  const FileLayout& layout_;
  size_t batch_bytes_;
  std::vector<columnar::Array> arrays_;

  Sheet* sheet_ = nullptr;
  size_t size_ = 0;
  size_t row_ = 0;
  bool by_columns_ = false;
  std::vector<DenseColumn> dense_;
  size_t longest_text_bytes_ = 0;  ///< Of each of those columns, added up.
};

}  // namespace weft
