#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/names.hpp"

// How line protocol spells names and strings. Each `append_` function writes what the parser reads back exactly.

namespace weft {

void append_line_table(std::string& out, std::string_view table);
/// A tag's key or value, or a field's key.
void append_line_name(std::string& out, std::string_view name);
/// As KEY=VALUE.
void append_line_tag(std::string& out, const Attribute& tag);
/// What follows the table: a comma and the sensor's tags, or nothing for the empty id.
void append_line_sensor(std::string& out, std::string_view sensor);
/// With its quotes.
void append_line_string(std::string& out, std::string_view text);

/// Whether a backslash before `byte`, in a name, is an escape and not text.
constexpr bool is_line_escapable(char byte) { return byte == ',' || byte == ' ' || byte == '=' || byte == '\\'; }
/// Where the first `wanted` that no backslash escapes is, or npos.
size_t find_unescaped(std::string_view text, char wanted);
void append_unescaped_name(std::string& out, std::string_view escaped);

/// The tags of an id that is in line protocol's sorted and escaped form; nothing for any other id.
std::optional<std::vector<Attribute>> tags_in(std::string_view sensor);

}  // namespace weft
