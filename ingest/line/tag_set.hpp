#pragma once

#include <string>
#include <string_view>

#include "ingest/line/series.hpp"
#include "store/model/line_escapes.hpp"

namespace weft {

/// Gives tags that come one by one the sensor that they would have in line protocol.
class TagSet {
 public:
  void clear() { text_.clear(); }
  /// Keys are distinct. An empty value means that there is no such tag.
  void add(std::string_view key, std::string_view value) {
    if (key.empty() || value.empty()) return;
    append_line_name(text_ += ',', key);
    append_line_name(text_ += '=', value);
  }
  /// Lasts until the next change.
  std::string_view sensor() {
    series_.read(text_);
    return series_.sensor();
  }

 private:
  std::string text_;
  LineSeries series_;
};

}  // namespace weft
