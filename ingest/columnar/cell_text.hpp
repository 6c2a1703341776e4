#pragma once

#include <string>
#include <string_view>

#include "columnar/schema.hpp"
#include "store/model/value.hpp"

namespace weft {

/// Whether a field's cells are stored as `cell_text` spells them, for want of a type of their own.
constexpr bool is_stored_as_text(columnar::Type type) {
  using enum columnar::Type;
  return type == Timestamp || type == Date || type == TimeOfDay || type == Uuid;
}

/// A cell as a CSV file would have it; empty for a null. It may be written in `room`.
std::string_view cell_text(const columnar::Field& field, const Value& cell, std::string& room);

}  // namespace weft
