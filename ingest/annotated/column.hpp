#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/model/value.hpp"

namespace weft {

/// A column of InfluxDB's annotated CSV.
struct AnnotatedColumn {
  enum class Type : uint8_t {
    Unstated,
    Measurement,
    Tag,
    DateTime,
    Ignored,
    Field,
    String,
    Double,
    Long,
    UnsignedLong,
    Boolean,
    Nanoseconds,
  };

  std::string label;
  size_t place = SIZE_MAX;  ///< A constant has none.
  std::string default_text;
  bool is_grouped = false;
  std::string datatype;  ///< As it is written, such as `double:,.`.
  Type type = Type::Unstated;
  std::string format;  ///< What follows the datatype's colon.

  /// Throws Fault::Invalid for one that InfluxDB does not have.
  void set_datatype(std::string_view text);
  /// Nothing if `text` is not of the column's type.
  [[nodiscard]] std::optional<Value> value_of(std::string_view text) const;
};

}  // namespace weft
