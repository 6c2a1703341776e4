#pragma once

#include <bit>
#include <span>
#include <string_view>

#include "store/model/batch.hpp"

namespace weft {

/// The fields of a row. Rows that have the same ones mostly share one of these.
using RowLayout = std::span<const Field>;

/// A row in a memtable is words: its time, the address of its layout, and the bits of each field.
constexpr size_t kLayoutWord = 1;
constexpr size_t kFirstValueWord = 2;

inline const RowLayout& layout_of(const uint64_t* row) { return *std::bit_cast<const RowLayout*>(row[kLayoutWord]); }

/// A string's bits are the address of its 32-bit length, which its bytes follow.
inline std::string_view text_at(uint64_t address) {
  const auto* const length = std::bit_cast<const uint32_t*>(address);
  return {reinterpret_cast<const char*>(length + 1), *length};
}

}  // namespace weft
