#include "query/influxql/parsing/lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "store/model/ascii.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft::influxql {
namespace {

/// Bounds the memory of a syntax tree.
constexpr size_t kMaxTokens = 20'000;
/// A node of the tree, and its copies in a plan.
constexpr size_t kBytesPerToken = 384;
constexpr size_t kCopiesOfText = 4;

constexpr auto kClauseWords = std::to_array<std::string_view>(
    {"SELECT", "INTO", "FROM", "WHERE", "GROUP", "ORDER", "LIMIT", "OFFSET", "SLIMIT", "SOFFSET", "AND", "OR", "AS"});
constexpr auto kPairedSymbols = std::to_array<std::string_view>({"!=", "<>", "<=", ">=", "=~", "!~", "::"});
constexpr std::string_view kSingleSymbols = "=<>+-*/%&|^(),;.";

}  // namespace

Lexer::Lexer(std::string_view text, const Charge& charge) : text_(text), charge_(charge) { advance(); }

Token Lexer::take() {
  Token taken = std::exchange(token_, {});
  advance();
  return taken;
}

bool Lexer::at(std::string_view spelling) const {
  return (token_.kind == Token::Kind::Word || token_.kind == Token::Kind::Symbol) &&
         std::ranges::equal(token_.text, spelling, {}, to_lower, to_lower);
}

bool Lexer::accept(std::string_view spelling) {
  if (!at(spelling)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view spelling) {
  if (!accept(spelling)) fail_expecting(spelling);
}

bool Lexer::at_name() const {
  if (token_.kind == Token::Kind::QuotedName) return true;
  return token_.kind == Token::Kind::Word &&
         std::ranges::none_of(kClauseWords, [&](std::string_view word) { return at(word); });
}

std::string Lexer::take_name() {
  if (!at_name()) fail_expecting("a name (in double quotes, unless it is a plain word)");
  return take().text;
}

std::string Lexer::take_regex() {
  if (!at("/")) fail_expecting("a regular expression between slashes");
  std::string regex;
  for (; byte_at(position_) != '/'; ++position_) {
    if (position_ >= text_.size() || text_[position_] == '\n') fail_here("this regular expression has no closing /");
    if (text_[position_] == '\\' && byte_at(position_ + 1) == '/') ++position_;
    regex += text_[position_];
  }
  ++position_;
  advance();
  return regex;
}

void Lexer::fail_expecting(std::string_view wanted) const {
  const std::string found = token_.kind == Token::Kind::End ? "the end" : in_quotes(token_.text);
  fail_here(fmt::format("found {}, expected {}", found, wanted));
}

void Lexer::fail_here(std::string_view message) const {
  const std::string_view before = text_.substr(0, token_.offset);
  const size_t line_start = before.rfind('\n') + 1;  // npos wraps to 0.
  fail(Fault::Invalid, "{} at line {}, char {}", message, std::ranges::count(before, '\n') + 1,
       before.size() - line_start + 1);
}

void Lexer::advance() {
  skip_blanks_and_comments();
  token_ = {.offset = position_};
  if (position_ == text_.size()) return;
  if (++tokens_ > kMaxTokens) {
    fail_here(fmt::format("the query is longer than {} words and symbols; split it, or use =~ /^(a|b)$/", kMaxTokens));
  }
  const char first = text_[position_];
  if (first == '"' || first == '\'') {
    scan_quoted(first);
  } else if (is_digit(first) || (first == '.' && is_digit(byte_at(position_ + 1)))) {
    scan_number();
  } else if (first == '$') {
    ++position_;
    token_.kind = Token::Kind::Parameter;
    token_.text = scan_while(is_word_byte);
  } else if (is_word_byte(first)) {
    token_.kind = Token::Kind::Word;
    token_.text = scan_while(is_word_byte);
  } else {
    scan_symbol();
  }
  charge(kBytesPerToken + kCopiesOfText * token_.text.size());
  if (token_.kind != Token::Kind::Word && token_.kind != Token::Kind::QuotedName) return;
  if (const auto problem = name_problem(token_.text, text_.size())) {
    fail_here(fmt::format("the name {} {}", in_quotes(token_.text), *problem));
  }
}

void Lexer::skip_blanks_and_comments() {
  while (true) {
    scan_while(is_blank);
    const std::string_view rest = text_.substr(position_);
    if (rest.starts_with("--")) {
      position_ += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      token_.offset = position_;
      if (end == std::string_view::npos) fail_here("this comment has no closing */");
      position_ += end + 2;
    } else {
      return;
    }
  }
}

void Lexer::scan_quoted(char quote) {
  token_.kind = quote == '"' ? Token::Kind::QuotedName : Token::Kind::String;
  for (++position_; byte_at(position_) != quote; ++position_) {
    if (position_ >= text_.size() || text_[position_] == '\n') fail_here(fmt::format("this {} is never closed", quote));
    char byte = text_[position_];
    if (byte == '\\') {
      byte = byte_at(++position_);
      if (byte == 'n') {
        byte = '\n';
      } else if (byte != '\\' && byte != '"' && byte != '\'') {
        fail_here("a backslash in quotes must be followed by n, a quote or another backslash");
      }
    }
    token_.text += byte;
  }
  ++position_;
}

void Lexer::scan_number() {
  scan_while(is_digit);
  if (byte_at(position_) == '.') {
    ++position_;
    scan_while(is_digit);
  }
  if (to_lower(byte_at(position_)) == 'e') {
    const char sign = byte_at(position_ + 1);
    position_ += sign == '+' || sign == '-' ? 2 : 1;
    scan_while(is_digit);
  }
  token_.kind = scan_while(is_word_byte).empty() ? Token::Kind::Number : Token::Kind::Duration;
  token_.text = text_.substr(token_.offset, position_ - token_.offset);
}

void Lexer::scan_symbol() {
  token_.kind = Token::Kind::Symbol;
  token_.text = text_.substr(position_, 2);
  if (std::ranges::find(kPairedSymbols, token_.text) == kPairedSymbols.end()) {
    token_.text.resize(1);
    if (kSingleSymbols.find(token_.text) == std::string_view::npos) {
      fail_here(fmt::format("{} has no meaning outside quotes", in_quotes(token_.text)));
    }
  }
  position_ += token_.text.size();
}

std::string_view Lexer::scan_while(bool (*belongs)(char)) {
  const size_t start = position_;
  while (belongs(byte_at(position_))) ++position_;
  return text_.substr(start, position_ - start);
}

}  // namespace weft::influxql
