#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Writes to standard output. Ends the program as SIGPIPE would if nobody reads it; throws on any other failure.
void print(std::string_view text);
/// Writes a line to standard error, over any progress bar. Thread-safe.
void tell(std::string_view line);
/// As `tell`, for each line of `text`.
void tell_lines(std::string_view text);
/// Shows `line` on standard error until something else is written, if that is a terminal.
void show_progress(std::string_view line);
/// To start such a line with. `share` is from 0 to 1.
std::string progress_bar(double share);

/// Rows of text, the first of them a heading.
using TextTable = std::vector<std::vector<std::string>>;
/// With its columns lined up, those of numbers to the right, and with nothing that a terminal would obey.
std::string aligned(const TextTable& table);

}  // namespace weft
