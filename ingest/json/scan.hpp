#pragma once

#include <string_view>

// Finds where JSON values end without parsing them, so that records are parsed one by one: in bounded memory, and each
// at its own risk. These functions read padded text.

namespace weft {

const char* skip_json_blanks(const char* at);

/// The end of the value at `at`, which is before `end`. A broken one ends with its line if it plainly cannot go on,
/// and otherwise at `end`.
const char* end_of_json_value(const char* at, const char* end);

/// A quicker guess for the object at `at`, which is wrong if its strings hold braces. Null if it has none.
const char* guess_end_of_json_object(const char* at, const char* end);

/// The value at a dotted path within `value`; empty if there is none.
std::string_view find_json_path(std::string_view value, std::string_view path);

/// The first key of `object` whose value is an array of objects; empty if there is none.
std::string_view key_of_json_records(std::string_view object);

}  // namespace weft
