#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "query/influxql/parsing/charge.hpp"

namespace weft::influxql {

struct Token {
  enum class Kind : uint8_t { End, Word, QuotedName, String, Number, Duration, Parameter, Symbol };

  Kind kind = Kind::End;
  std::string text;   ///< Without quotes and escapes.
  size_t offset = 0;  ///< Of its first byte.
};

/// Cuts InfluxQL into tokens, one at a time, because only the grammar knows whether a slash divides or opens a regular
/// expression. Throws Fault::Invalid, with line and character. The text must outlive it.
class Lexer {
 public:
  /// `charge` must outlive it too. It is told of what each token comes to in a syntax tree and a plan.
  Lexer(std::string_view text, const Charge& charge);

  [[nodiscard]] const Token& peek() const { return token_; }
  Token take();
  /// Whether the next token is this symbol, or this keyword in any case.
  [[nodiscard]] bool at(std::string_view spelling) const;
  /// Takes the next token if `at(spelling)`.
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  /// Whether the next token is in double quotes, or is a word that does not start a clause.
  [[nodiscard]] bool at_name() const;
  std::string take_name();
  /// Takes the regular expression that the next token, a slash, opens.
  std::string take_regex();

  void charge(size_t bytes) const { charge_(bytes); }

  [[noreturn]] void fail_expecting(std::string_view wanted) const;
  /// Fails at the next token.
  [[noreturn]] void fail_here(std::string_view message) const;

 private:
  void advance();
  void skip_blanks_and_comments();
  void scan_quoted(char quote);
  void scan_number();
  void scan_symbol();
  [[nodiscard]] char byte_at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  std::string_view scan_while(bool (*belongs)(char));

  std::string_view text_;
  const Charge& charge_;
  size_t position_ = 0;  ///< Just past `token_`.
  size_t tokens_ = 0;
  Token token_;
};

}  // namespace weft::influxql
