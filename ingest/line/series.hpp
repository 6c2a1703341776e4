#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Takes line protocol's `measurement,tags` apart. What it returns lasts until the next `read`, or as long as the text.
class LineSeries {
 public:
  /// Returns what is wrong with `culprit`, or null.
  const char* read(std::string_view text);

  [[nodiscard]] std::string_view table() const { return table_; }
  /// Empty if there are no tags.
  [[nodiscard]] std::string_view sensor() const { return sensor_; }
  [[nodiscard]] std::string_view culprit() const { return culprit_; }

 private:
  struct Tag {
    std::string_view key;
    std::string_view value;
  };

  std::string_view unescaped(std::string_view name);
  void spell_sensor(bool escape);

  std::string_view table_;
  std::string_view sensor_;
  std::string_view culprit_;
  bool has_escapes_ = false;
  std::vector<Tag> tags_;
  std::string unescaped_;
  std::string spelled_;
};

}  // namespace weft
