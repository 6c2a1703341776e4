#include "query/expression/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "store/model/ascii.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 5> kPairs = {"<=", ">=", "<>", "!=", "=="};

bool continues_letter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

bool is_in_word(char byte) { return is_word_byte(byte) || byte == '.' || byte == ':'; }

}  // namespace

bool ExpressionTokens::Token::is(std::string_view spelling) const {
  return (kind == Kind::Word || kind == Kind::Symbol) && std::ranges::equal(text, spelling, {}, to_lower);
}

ExpressionTokens::Token ExpressionTokens::take() { return std::exchange(next_, read()); }

bool ExpressionTokens::take_if(std::string_view spelling) {
  if (!next_.is(spelling)) return false;
  take();
  return true;
}

void ExpressionTokens::fail_at(size_t start, std::string_view problem, std::string_view advice) const {
  if (start == text_.size()) fail(Fault::Invalid, "{} at the end of {}{}", problem, in_quotes(text_), advice);
  const size_t character = start + 1 - std::ranges::count_if(text_.substr(0, start), continues_letter);
  fail(Fault::Invalid, "{} at character {}, {}{}", problem, character, in_quotes(text_.substr(start)), advice);
}

ExpressionTokens::Token ExpressionTokens::read() {
  const size_t start = position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
  const std::string_view rest = text_.substr(start);
  if (rest.empty()) return {Kind::End, start};
  if (rest[0] == '"' || rest[0] == '\'') return read_quoted();
  if (is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]))) return read_number();
  const bool is_word = is_in_word(rest[0]);
  const size_t symbol_size = std::ranges::count(kPairs, rest.substr(0, 2)) + 1;
  const size_t size = is_word ? std::ranges::find_if_not(rest, is_in_word) - rest.begin() : symbol_size;
  position_ += size;
  return {is_word ? Kind::Word : Kind::Symbol, start, std::string(rest.substr(0, size))};
}

ExpressionTokens::Token ExpressionTokens::read_number() {
  const size_t start = position_;
  const char* const first = text_.data() + start;
  double number = 0;
  const auto [end, error] = std::from_chars(first, text_.data() + text_.size(), number);
  position_ += end - first;
  if (position_ < text_.size() && is_in_word(*end)) {
    fail_at(start, "neither a number nor a plain name", "; put a name that starts with a digit in double quotes");
  }
  if (error != std::errc()) fail_at(start, "a number that no float can hold");
  uint64_t whole = 0;
  const bool is_whole = std::from_chars(first, end, whole) == std::from_chars_result{end, std::errc()};
  const Value integer{std::in_range<int64_t>(whole) ? ValueType::Int : ValueType::Uint, whole, {}};
  return {Kind::Number, start, {first, end}, is_whole ? integer : Value::of_float(number)};
}

/// A quote inside is doubled, or follows a backslash. Other backslashes are text, as in the ids of line protocol.
ExpressionTokens::Token ExpressionTokens::read_quoted() {
  const char quote = text_[position_];
  Token token{quote == '"' ? Kind::QuotedName : Kind::Text, position_++};
  while (position_ < text_.size()) {
    const char letter = text_[position_++];
    const bool escapes = (letter == quote || letter == '\\') && text_.substr(position_).starts_with(quote);
    if (letter == quote && !escapes) return token;
    token.text += escapes ? text_[position_++] : letter;
  }
  fail_at(token.start, "a quote that is never closed");
}

}  // namespace weft
