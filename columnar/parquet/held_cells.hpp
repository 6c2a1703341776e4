#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "columnar/table_writer.hpp"
#include "store/model/batch.hpp"

namespace weft::columnar {

/// One field's cells in the row group that is being gathered, without the nulls.
class HeldCells {
 public:
  explicit HeldCells(const Field& field) : field_(&field) {}

  void add(const Array& array);
  void clear();

  [[nodiscard]] const Field& field() const { return *field_; }
  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] std::span<const uint64_t> values() const { return values_; }
  [[nodiscard]] bool has_nulls() const { return values_.size() < rows_; }
  /// That of each value, if there are nulls.
  [[nodiscard]] std::span<const uint32_t> value_rows() const { return value_rows_; }
  [[nodiscard]] bool is_text() const { return field_->type == Type::Text || field_->type == Type::Label; }
  [[nodiscard]] std::string_view text(uint64_t value) const {
    return field_->type == Type::Label ? field_->labels[value] : stored_text(strings_, value);
  }
  /// What its cells take, and what it has room for.
  [[nodiscard]] size_t used_bytes() const { return values_.size() * 8 + value_rows_.size() * 4 + strings_.size(); }
  [[nodiscard]] size_t size_bytes() const {
    return values_.capacity() * 8 + value_rows_.capacity() * 4 + strings_.capacity();
  }

 private:
  const Field* field_;
  size_t rows_ = 0;
  Buffer<uint64_t> values_;
  Buffer<uint32_t> value_rows_;
  std::string strings_;
};

}  // namespace weft::columnar
