#include "tools/weft/terminal.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ranges>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "ingest/text/number.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

/// With control characters spelled out, the C1 set among them.
std::string harmless(std::string_view text) {
  std::string out;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_c1 = text[at] == '\xC2' && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    const auto byte = static_cast<unsigned char>(text[is_c1 ? ++at : at]);
    if (is_c1 || byte < ' ' || byte == 0x7F) {
      out += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
    } else {
      out += text[at];
    }
  }
  return out;
}

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; });
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  fail(Fault::Unavailable, "cannot write the output: {}", std::generic_category().message(errno));
}

void tell(std::string_view line) {
  std::fputs(fmt::format("{}{}\n", isatty(STDERR_FILENO) != 0 ? kClearLine : "", harmless(line)).c_str(), stderr);
}

void tell_lines(std::string_view text) {
  for (const auto line : std::views::split(text, '\n')) tell({line.begin(), line.end()});
}

std::string progress_bar(double share) {
  constexpr size_t kWidth = 24;
  return fmt::format("[{:<{}}] {:3.0f}%  ", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, share * 100);
}

void show_progress(std::string_view line) {
  if (isatty(STDERR_FILENO) != 0) std::fputs(fmt::format("{}{}", kClearLine, line).c_str(), stderr);
}

std::string aligned(const TextTable& table) {
  struct Column {
    size_t width = 0;
    bool is_text = false;
  };
  std::vector<Column> columns;
  for (const auto& row : table) {
    columns.resize(std::max(columns.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      columns[i].width = std::max(columns[i].width, width_of(harmless(row[i])));
      if (&row != table.data() && !row[i].empty() && !float_in(row[i])) columns[i].is_text = true;
    }
  }
  std::string out;
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string text = harmless(row[i]);
      const std::string padding(columns[i].width - width_of(text), ' ');
      out.append(columns[i].is_text ? text : padding).append(columns[i].is_text ? padding : text).append("  ");
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

}  // namespace weft
