#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/time.hpp"

// Flat tables, as Arrow and Parquet both describe them.

namespace weft::columnar {

enum class Type : uint8_t {
  Bool,
  Int,
  Uint,
  Float,
  Text,
  Timestamp,  ///< Read as an Int of nanoseconds since 1970. One that is out of range is kMinTime or kMaxTime.
  // Only written:
  Label,  ///< Text from a list that is known beforehand. It is read as Text.
  // Only read:
  Null,
  Decimal,    ///< An integer if its scale is 0 or it is whole and too large for a float; else the nearest Float.
  Date,       ///< As a Timestamp of its midnight.
  TimeOfDay,  ///< An Int of nanoseconds since midnight.
  Uuid,       ///< A String of 16 bytes.
  Unsupported,
};

struct Field {
  std::string name;
  Type type = Type::Null;
  bool nullable = true;
  /// Where a Timestamp is shown. Empty if its values are no moments, but what some local clock showed.
  std::string zone;
  Duration unit = 1;                     ///< In which a Timestamp is written: 1, kMicrosecond or kMillisecond.
  std::vector<std::string_view> labels;  ///< Of a Label. They must outlive the writer.
  std::string description;               ///< Of what is Unsupported, for a message: "lists".
};

using Metadata = std::map<std::string, std::string, std::less<>>;

struct Schema {
  std::vector<Field> fields;
  Metadata metadata;
};

}  // namespace weft::columnar
