#pragma once

#include <cstdint>
#include <string_view>

#include "columnar/schema.hpp"
#include "store/model/value.hpp"

namespace weft::columnar {

/// How the bytes of one cell hold its value.
struct CellLayout {
  enum class Kind : uint8_t {
    Bit,
    Signed,
    Unsigned,
    Float,
    Bytes,
    Ticks,  ///< A signed count of `scale` nanoseconds.
    Int96,  ///< Nanoseconds in the day, and then the Julian day.
    Decimal,
    BigEndianDecimal,
  };
  /// A decimal's scale, either way, and so the most digits that one has.
  static constexpr int64_t kMaxScale = 76;

  Kind kind = Kind::Bytes;
  size_t width = 0;   ///< In bytes; 0 if it varies.
  int64_t scale = 0;  ///< Of a decimal: how many digits follow the point.

  /// `bytes` has the width, if there is one. A Bit is a byte of 0 or 1. Throws Fault::Invalid.
  [[nodiscard]] Value value_of(std::string_view bytes) const;
};

}  // namespace weft::columnar
