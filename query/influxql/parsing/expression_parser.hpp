#pragma once

#include <cstddef>

#include "query/influxql/parsing/bindings.hpp"
#include "query/influxql/parsing/lexer.hpp"
#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

/// Reads expressions from a lexer. No tree that it returns is deep, so whatever walks one may recurse.
class ExpressionParser {
 public:
  static constexpr size_t kMaxDepth = 100;
  static constexpr size_t kMaxPatterns = 200;

  ExpressionParser(Lexer& lexer, const Bindings& bindings) : lexer_(lexer), bindings_(bindings) {}

  Expression expression() { return operation(0, 0).expression; }
  Pattern pattern();

 private:
  struct Tree {
    Expression expression;
    size_t height = 1;
  };

  /// Joins operands by the operators that bind more tightly than `precedence`.
  Tree operation(int precedence, size_t depth);
  Tree operand(size_t depth);
  Tree negation(size_t depth);
  Tree call(std::string_view name, size_t depth);
  Expression number();
  Expression bound_literal();
  Expression with_suffix(Expression name);
  void adopt(Tree& parent, Tree child) const;
  void check_depth(size_t depth) const;

  Lexer& lexer_;
  const Bindings& bindings_;
  size_t patterns_ = 0;
  size_t pattern_bytes_ = 0;
  size_t bound_bytes_ = 0;
};

}  // namespace weft::influxql
