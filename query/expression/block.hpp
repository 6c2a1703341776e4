#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "query/expression/operation.hpp"
#include "store/model/chunk.hpp"

namespace weft {

/// One operand's values in some consecutive rows: few enough to stay in the processor's first cache.
struct Block {
  static constexpr size_t kRows = 512;

  /// A set of types other than Null.
  using Types = unsigned;
  static constexpr Types set_of(ValueType type) { return (1U << static_cast<unsigned>(type)) & ~1U; }

  size_t size = 0;
  Types held = 0;  ///< At least those that it has.
  std::array<ValueType, kRows> types;
  std::array<uint64_t, kRows> bits;  ///< Of text, its address. Anything at all in a row that is null.
  std::array<uint32_t, kRows> text_sizes;

  [[nodiscard]] bool holds_only(Types allowed) const { return (held & ~allowed) == 0; }
  [[nodiscard]] Value at(size_t row) const;
  /// Text is not copied.
  void set(size_t row, const Value& value);

  void fill(const Value& value, size_t rows);
  void load(const Column& column, uint32_t first_row, size_t rows);
  void drop_text();
  /// Adds the values that are not null.
  void append_to(Column& column, uint32_t first_row) const;
};

/// Sets `result`, which is none of the operands, as `apply` would row by row. The operands may be changed. With one
/// operand, it is both `left` and `right`.
void apply(Operation operation, Dialect dialect, Block& left, Block& right, Block& result);

/// Sets `result` as `Operation::If` does.
void choose(Dialect dialect, Block& condition, const Block& when_true, const Block& when_false, Block& result);

}  // namespace weft
