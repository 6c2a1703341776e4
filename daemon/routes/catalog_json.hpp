#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/output/json_writer.hpp"
#include "store/model/limits.hpp"
#include "store/store.hpp"

// The JSON of tables' settings and sensors' attributes. What reads throws Fault::Invalid, naming the key.

namespace weft {

/// Changes the settings that `json` gives. Null restores a default, or removes a family's declaration.
/// Returns the changes to the table's units.
Units change_settings(std::string_view json, const Limits& limits, TableSettings& settings);
/// As the members of an object, which `change_settings` reads back.
void write_settings(const TableSettings& settings, const Units& units, JsonWriter& json);

Units parse_units(std::string_view json, const Limits& limits);
std::vector<AttributeChange> parse_attribute_changes(std::string_view json, const Limits& limits);
/// An array of objects, each with a `sensor` and its `attributes`.
std::vector<AttributeEdit> parse_attribute_edits(std::string_view json, const Limits& limits);

/// `name`, if a `kind` of thing may be called so.
std::string checked_name(std::string_view kind, std::string_view name, const Limits& limits);

}  // namespace weft
