#pragma once

#include <optional>

#include "store/model/parameters.hpp"

namespace weft {

/// The parameters `separator` and `decimal`, which writes and reads spell alike.
struct CsvMarks {
  std::optional<char> separator;
  std::optional<char> decimal;

  /// Throws Fault::Invalid.
  static CsvMarks from(const Parameters& parameters);
};

}  // namespace weft
