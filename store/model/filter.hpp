#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "store/model/chunk.hpp"

namespace weft {

enum class Comparison { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

/// A condition on one column of a row, such as `temperature>30`. A row without that cell never passes.
struct Filter {
  uint32_t column = 0;  ///< As `Column::id`.
  Comparison comparison = Comparison::Equal;
  Value number;      ///< What numbers and bools are compared with. If null, they pass only `!=`.
  std::string text;  ///< What strings are compared with. Beside a `number` they pass only `=` or `!=`.

  [[nodiscard]] bool passes(const Value& value) const;
  /// Whether some number from `min` to `max` could pass.
  [[nodiscard]] bool may_pass(const Value& min, const Value& max) const;
};

/// One flag a row: 1 where it passes every filter.
Buffer<uint8_t> passing_rows(const Chunk& chunk, std::span<const Filter> filters);

}  // namespace weft
