#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/names.hpp"

namespace weft {

/// What a topic says of its message. Each is empty if the pattern does not name it.
struct TopicNames {
  std::string table;
  std::string sensor;
  std::string column;
  std::vector<Attribute> attributes;  ///< An empty level gives none.
};

/// An MQTT topic filter in which a level may also be `{sensor}`, `{column}` or `{table}`, and the last one
/// `{sensor...}` or `{column...}` for all remaining levels. Sensor levels are joined with `/`, column levels with `.`.
/// `{tag.NAME}` gives an attribute, as a level of its own or after one of the first three.
class TopicPattern {
 public:
  /// Throws Fault::Invalid.
  explicit TopicPattern(std::string_view pattern);

  /// What to subscribe to.
  [[nodiscard]] const std::string& filter() const { return filter_; }
  [[nodiscard]] std::optional<TopicNames> match(std::string_view topic) const;

 private:
  struct Level {
    std::string filter;  ///< Literal text, `+` or `#`.
    std::string TopicNames::* name = nullptr;
    std::string tag;
  };

  std::vector<Level> levels_;
  std::string filter_;
};

}  // namespace weft
