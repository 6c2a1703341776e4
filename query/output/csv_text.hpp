#pragma once

#include <string>
#include <string_view>

namespace weft {

/// Writes one field, quoted if need be, and with an apostrophe before it if a spreadsheet would run it as a formula.
/// `out` needs room for twice the text and three bytes more. Returns the field's end.
char* write_csv_text(char* out, std::string_view text);
/// The same, and a comma after it.
void append_csv_field(std::string& out, std::string_view text);

}  // namespace weft
