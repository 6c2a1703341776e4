#pragma once

#include <string>
#include <string_view>

#include "store/model/time_reading.hpp"

namespace weft {

/// Reads times as `time_format=` spells them: strftime's codes, and `%f` for a fraction of a second.
class TimeFormat {
 public:
  /// Throws Fault::Invalid for a format that would leave part of the date to chance.
  static void check(std::string_view format);

  TimeFormat(std::string_view format, cctz::time_zone zone);
  [[nodiscard]] TimeReading read(std::string_view text) const;

 private:
  std::string format_;
  cctz::time_zone zone_;
};

}  // namespace weft
