#include "tests/fuzz/parser_checks.hpp"

/// The input is a pattern, a topic and a message, a line each.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string rest(reinterpret_cast<const char*>(data), size);
  const auto take_line = [&] {
    std::string line = rest.substr(0, rest.find('\n'));
    rest.erase(0, line.size() + 1);
    return line;
  };
  std::optional<weft::TopicPattern> pattern;
  try {
    pattern.emplace(take_line());
  } catch (const weft::Error&) {
    return 0;
  }
  if (const auto names = pattern->match(take_line())) {
    weft::Batch batch;
    weft::Report report;
    weft::read_message({}, weft::PaddedText(rest), batch, report, {*names});
    weft::check_batch(batch, {});
  }
  return 0;
}
