#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/model/value.hpp"

namespace weft {

/// Reads an expression a token at a time. Its errors are Fault::Invalid, and say where the mistake is.
class ExpressionTokens {
 public:
  enum class Kind : uint8_t { End, Number, Word, QuotedName, Text, Symbol };

  struct Token {
    Kind kind = Kind::End;
    size_t start = 0;
    std::string text;  ///< Without quotes.
    Value number;

    /// Whether it is this symbol, or in any case this word.
    [[nodiscard]] bool is(std::string_view spelling) const;
  };

  explicit ExpressionTokens(std::string_view text) : text_(text), next_(read()) {}

  [[nodiscard]] const Token& peek() const { return next_; }
  Token take();
  bool take_if(std::string_view spelling);

  [[noreturn]] void fail_at(size_t start, std::string_view problem, std::string_view advice = {}) const;

 private:
  Token read();
  Token read_number();
  Token read_quoted();

  std::string_view text_;
  size_t position_ = 0;
  Token next_;
};

}  // namespace weft
