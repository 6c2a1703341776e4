#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "columnar/schema.hpp"
#include "store/model/units.hpp"
#include "store/model/value.hpp"

namespace weft::columnar {

/// What Weft says of its own files in their metadata, so that they load again as they were.
struct Annotations {
  struct Series {
    std::string sensor;
    std::string column;
  };
  /// A field `NAME.text`, for the cells that the type of the field `of` cannot hold.
  struct Overflow {
    std::string of;
    bool has_literals = false;  ///< Whether some of them are integers or bools.
  };

  std::string shape;                                       ///< `rows`, `narrow` or `wide`.
  std::optional<std::string> next;                         ///< The cursor, if a limit kept rows out.
  std::map<std::string, Series, std::less<>> series;       ///< By the name of a wide file's field.
  std::map<std::string, Overflow, std::less<>> overflows;  ///< By the field's own name.
  Units units;                                             ///< By field; in a narrow file, by column.

  [[nodiscard]] Metadata to_metadata() const;
  /// Nothing for the file of another program.
  static std::optional<Annotations> in(const Metadata& metadata);
};

/// A string, an integer or a bool, as a field with literals holds it. A string that looks like a literal gets quotes.
std::string as_literal(const Value& value);
/// The reverse. A string is a part of `text`.
Value from_literal(std::string_view text);

}  // namespace weft::columnar
