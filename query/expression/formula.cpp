#include "query/expression/formula.hpp"

#include <algorithm>
#include <memory>

#include "query/expression/block.hpp"
#include "store/model/error.hpp"

namespace weft {

/// Runs the instructions on a stack of blocks.
class Formula::Evaluation {
 public:
  Evaluation(const Formula& formula, const Chunk& chunk) : formula_(formula), chunk_(chunk) {}

  const Block& run(uint32_t first_row, size_t rows) {
    depth_ = 0;
    for (const Instruction& instruction : formula_.instructions_) {
      if (depth_ == stack_.size()) stack_.push_back(std::make_unique_for_overwrite<Block>());
      Block& result = *stack_[depth_];
      switch (instruction.kind) {
        case Instruction::Kind::Column:
          load(instruction, first_row, rows, result);
          break;
        case Instruction::Kind::Constant:
          result.fill(constant(instruction), rows);
          break;
        case Instruction::Kind::Operation:
          operate(instruction.operation, result);
          break;
        case Instruction::Kind::TextTest:
          test_text(formula_.tests_[instruction.argument], *stack_[--depth_]);
          break;
      }
      ++depth_;
    }
    require(depth_ == 1, "a formula has one result");
    return *stack_[0];
  }

 private:
  void load(const Instruction& instruction, uint32_t first_row, size_t rows, Block& result) const {
    const Column* column = chunk_.find(instruction.argument);
    if (column == nullptr) return result.fill({}, rows);
    result.load(*column, first_row, rows);
    if (formula_.dialect_ == Dialect::Weft && !instruction.keeps_text) result.drop_text();
  }

  [[nodiscard]] Value constant(const Instruction& instruction) const {
    if (instruction.type == ValueType::String) return Value::of_string(formula_.texts_[instruction.argument]);
    return {instruction.type, instruction.argument, {}};
  }

  void operate(Operation operation, Block& result) {
    const size_t first = depth_ - operands_of(operation);
    if (operation == Operation::If) {
      choose(formula_.dialect_, *stack_[first], *stack_[first + 1], *stack_[first + 2], result);
    } else {
      apply(operation, formula_.dialect_, *stack_[first], *stack_[depth_ - 1], result);
    }
    std::swap(stack_[first], stack_[depth_]);
    depth_ = first;
  }

  void test_text(const TextTest& test, Block& block) const {
    for (size_t row = 0; row < block.size; ++row) {
      const Value value = block.at(row);
      if (value.is_null() && formula_.dialect_ == Dialect::Weft) continue;
      block.set(row, Value::of_bool(value.type == ValueType::String && test(value.text)));
    }
    block.held = Block::set_of(ValueType::Bool);
  }

  const Formula& formula_;
  const Chunk& chunk_;
  std::vector<std::unique_ptr<Block>> stack_;  ///< Those from `depth_` on are spare.
  size_t depth_ = 0;
};

void Formula::push_column(uint32_t position) {
  instructions_.push_back({.kind = Instruction::Kind::Column, .argument = position});
}

void Formula::push_constant(const Value& value) {
  const bool is_text = value.type == ValueType::String;
  instructions_.push_back(
      {.kind = Instruction::Kind::Constant, .type = value.type, .argument = is_text ? texts_.size() : value.bits});
  if (is_text) texts_.emplace_back(value.text);
}

void Formula::push(Operation operation) {
  instructions_.push_back({.kind = Instruction::Kind::Operation, .operation = operation});
}

void Formula::push_text_test(TextTest test) {
  instructions_.back().keeps_text = true;
  instructions_.push_back({.kind = Instruction::Kind::TextTest, .argument = tests_.size()});
  tests_.push_back(std::move(test));
}

std::vector<uint32_t> Formula::columns() const {
  std::vector<uint32_t> positions;
  for (const Instruction& instruction : instructions_) {
    if (instruction.kind == Instruction::Kind::Column) positions.push_back(instruction.argument);
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

bool Formula::may_have_value(const std::function<bool(uint32_t)>& has_column) const {
  require(dialect_ == Dialect::Weft, "a condition on no value has none");
  std::vector<bool> stack;
  for (const Instruction& instruction : instructions_) {
    if (instruction.kind == Instruction::Kind::Column) stack.push_back(has_column(instruction.argument));
    if (instruction.kind == Instruction::Kind::Constant) stack.push_back(instruction.type != ValueType::Null);
    if (instruction.kind != Instruction::Kind::Operation) continue;
    for (size_t operands = operands_of(instruction.operation); operands > 1; --operands) {
      const bool last = stack.back();
      stack.pop_back();
      const bool either_will_do = instruction.operation == Operation::Coalesce || operands == 3;
      stack.back() = either_will_do ? stack.back() || last : stack.back() && last;
    }
  }
  return stack.back();
}

void Formula::renumber(const std::function<uint32_t(uint32_t)>& new_position) {
  for (Instruction& instruction : instructions_) {
    if (instruction.kind == Instruction::Kind::Column) instruction.argument = new_position(instruction.argument);
  }
}

Column Formula::evaluate(const Chunk& chunk, const std::stop_token& stop) const {
  Evaluation evaluation(*this, chunk);
  Column result;
  result.resize(chunk.size());
  result.resize(0);
  for (size_t first = 0; first < chunk.size(); first += Block::kRows) {
    if (stop.stop_requested()) fail(Fault::Unavailable, "the query was stopped; send it again");
    evaluation.run(first, std::min(Block::kRows, chunk.size() - first)).append_to(result, first);
  }
  // A chunk's size counts what its columns have room for, and a sparse one has many with few cells.
  if (result.size() < chunk.size() / 2) result = Column(result);
  return result;
}

}  // namespace weft
