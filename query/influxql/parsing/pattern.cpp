#include "query/influxql/parsing/pattern.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <re2/re2.h>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "store/model/names.hpp"

namespace weft::influxql {
namespace {

/// A listed text is copied into the selector of each statement's sensors.
constexpr size_t kBytesPerListedText = 192;

// RE2's `max_mem` bounds the program and its automata, but not the syntax tree that it builds first. These are upper
// bounds for that tree, and the time that it takes is in proportion.
constexpr size_t kTreeBytesPerByte = 96;
constexpr size_t kUnicodeClassBytes = 48 * kKiB;  ///< `\pL` has some 700 ranges.
constexpr size_t kFoldedRangeBytes = 16 * kKiB;   ///< Under `(?i)`, each letter of a range is looked up.
constexpr size_t kBytesPerRepeat = 128;           ///< `{1,1000}` is written out.
constexpr size_t kMostRepeats = 1000;

constexpr size_t kProgramBytesPerByte = 64;
constexpr size_t kSmallProgramBytes = 32 * kKiB;
constexpr size_t kLargeProgramBytes = 256 * kKiB;
/// With less, RE2 has no room for an automaton, and matches far more slowly.
constexpr size_t kBytesPerInstruction = 64;

/// None unless `pattern` is a plain list.
std::vector<std::string> texts_listed_in(std::string_view pattern, const Charge& charge) {
  constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";
  if (!pattern.starts_with('^') || !pattern.ends_with('$')) return {};
  std::string_view list = pattern.substr(1, pattern.size() - 2);
  const bool grouped = list.starts_with('(') && list.ends_with(')');
  if (grouped) list = list.substr(1, list.size() - 2);

  charge((std::ranges::count(list, '|') + 1) * kBytesPerListedText + 2 * list.size());
  std::vector<std::string> texts(1);
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '|' && grouped) {
      texts.emplace_back();
    } else if (list[at] == '\\' && at + 1 < list.size() && std::ispunct(static_cast<unsigned char>(list[at + 1]))) {
      texts.back() += list[++at];
    } else if (kSpecial.find(list[at]) == std::string_view::npos) {
      texts.back() += list[at];
    } else {
      return {};
    }
  }
  std::ranges::sort(texts);
  return texts;
}

/// The larger count of a repeat, given what follows its brace.
size_t repeats_in(std::string_view rest) {
  const char* end = rest.data() + rest.size();
  size_t least = 0;
  size_t most = 0;
  const char* next = std::from_chars(rest.data(), end, least).ptr;
  if (next != end && *next == ',') std::from_chars(next + 1, end, most);
  return std::min(std::max(least, most), kMostRepeats);
}

/// It looks at bytes without their context, which can only add to the sum.
size_t tree_bytes(std::string_view pattern) {
  const bool may_fold = pattern.find("(?") != std::string_view::npos;
  size_t bytes = pattern.size() * kTreeBytesPerByte;
  for (size_t at = 0; at + 1 < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at + 1);
    if (pattern[at] == '\\' && (rest[0] == 'p' || rest[0] == 'P')) bytes += kUnicodeClassBytes;
    if (pattern[at] == '{') bytes += repeats_in(rest) * kBytesPerRepeat;
    if (pattern[at] == '-' && may_fold && (rest.starts_with("\\x") || static_cast<unsigned char>(rest[0]) >= 0x80)) {
      bytes += kFoldedRangeBytes;
    }
  }
  return bytes;
}

std::shared_ptr<const RE2> compiled_within(const std::string& text, size_t most_bytes) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(static_cast<int64_t>(most_bytes));
  return std::make_shared<const RE2>(text, options);
}

}  // namespace

Pattern::Pattern(const std::string& text, const Charge& charge) {
  if (std::vector<std::string> texts = texts_listed_in(text, charge); !texts.empty()) {
    listed_ = std::make_shared<const std::vector<std::string>>(std::move(texts));
    return;
  }
  // Most need little, and are charged for no more.
  const size_t small_bytes = kSmallProgramBytes + kProgramBytesPerByte * text.size();
  charge(tree_bytes(text) + small_bytes);
  compiled_ = compiled_within(text, small_bytes);
  if (compiled_->ok() ? compiled_->ProgramSize() * kBytesPerInstruction > small_bytes
                      : compiled_->error_code() == RE2::ErrorPatternTooLarge) {
    charge(kLargeProgramBytes);
    compiled_.reset();
    compiled_ = compiled_within(text, small_bytes + kLargeProgramBytes);
  }
  if (!compiled_->ok()) {
    fail(Fault::Invalid, "bad regular expression {}: {}", in_quotes(text), in_quotes(compiled_->error()));
  }
}

bool Pattern::found_in(std::string_view text) const {
  return listed_ ? std::ranges::binary_search(*listed_, text, std::less<>()) : RE2::PartialMatch(text, *compiled_);
}

std::vector<std::string> Pattern::listed_texts() const { return listed_ ? *listed_ : std::vector<std::string>{}; }

}  // namespace weft::influxql
