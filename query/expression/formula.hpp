#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "query/expression/operation.hpp"
#include "store/model/chunk.hpp"

namespace weft {

/// An expression of a chunk's columns, worked out for many rows at a time. It is built in postfix order: `a*2` is
/// `push_column(a)`, `push_constant(2)`, `push(Multiply)`. Once built, it is thread-safe.
class Formula {
 public:
  using TextTest = std::function<bool(std::string_view)>;

  explicit Formula(Dialect dialect = Dialect::Weft) : dialect_(dialect) {}

  /// By its `Column::position`.
  void push_column(uint32_t position);
  /// Text is copied.
  void push_constant(const Value& value);
  /// Replaces its operands with its result.
  void push(Operation operation);
  /// Replaces a value with whether it is text that passes `test`. In either dialect, it sees a column's text.
  void push_text_test(TextTest test);

  /// The positions that it reads, ascending.
  [[nodiscard]] std::vector<uint32_t> columns() const;
  /// False if rows that have only the columns for which `has_column` holds can never get a value.
  [[nodiscard]] bool may_have_value(const std::function<bool(uint32_t position)>& has_column) const;
  /// Makes it read `new_position(position)` in place of each.
  void renumber(const std::function<uint32_t(uint32_t)>& new_position);

  /// A cell for each of the chunk's rows that has a value, so none of type Null; the position is left 0. A column that
  /// the chunk lacks, a missing cell and a cell of type Null are all no value. Besides its result it takes about 7 KiB
  /// for each level of nesting. Throws Fault::Unavailable once `stop` is requested.
  [[nodiscard]] Column evaluate(const Chunk& chunk, const std::stop_token& stop = {}) const;

 private:
  class Evaluation;

  struct Instruction {
    enum class Kind : uint8_t { Column, Constant, Operation, TextTest };

    Kind kind;
    Operation operation = Operation::Add;
    ValueType type = ValueType::Null;
    bool keeps_text = false;
    uint64_t argument = 0;  ///< A position, a constant's bits, or an index into `texts_` or `tests_`.
  };

  Dialect dialect_;
  std::vector<Instruction> instructions_;
  std::vector<std::string> texts_;
  std::vector<TextTest> tests_;
};

}  // namespace weft
