#pragma once

#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "columnar/arrow/fields.hpp"
#include "columnar/arrow/messages.hpp"

namespace weft::columnar {

/// One array of one batch. Its text lies in the file, or in itself if that is compressed. Throws Fault::Invalid.
class ArrayReader {
 public:
  ArrayReader(const ArrayLayout& layout, std::pmr::memory_resource& memory)
      : layout_(layout), buffers_(&memory), rooms_(&memory) {}

  /// `text_buffers` counts those that follow an array of views.
  void open(const ArrowMessages::Batch& batch, size_t node, size_t first_buffer, size_t text_buffers);

  [[nodiscard]] uint64_t size() const { return size_; }
  /// `row` is below the size.
  [[nodiscard]] Value at(uint64_t row) const;

 private:
  [[nodiscard]] std::string_view view_at(uint64_t row) const;

  ArrayLayout layout_;
  uint64_t size_ = 0;
  bool has_nulls_ = false;
  std::pmr::vector<std::string_view> buffers_;
  std::pmr::vector<Scratch> rooms_;
};

}  // namespace weft::columnar
