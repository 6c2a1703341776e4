#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/alerts/notice.hpp"

namespace weft::alerting {

/// Makes a message's body. What fills a `{placeholder}` is escaped as the content type needs, so it stays text.
class BodyTemplate {
 public:
  /// With no `text`, the body is the default JSON object. With no `content_type`, it is JSON or plain text, as `text`
  /// looks. Throws Fault::Invalid.
  BodyTemplate(std::string_view text, std::string content_type);

  [[nodiscard]] const std::string& content_type() const { return content_type_; }
  [[nodiscard]] std::string render(const Message& message) const;

 private:
  enum class Escaping : uint8_t { None, JsonValue, JsonString, Form, Markup };
  struct Part {
    std::string before;
    std::string placeholder;  ///< Empty in the last part.
    Escaping escaping = Escaping::None;
  };

  void parse(std::string_view text, Escaping escaping);
  static void append(std::string& out, const Value& value, Escaping escaping);

  std::string content_type_;
  std::vector<Part> parts_;
};

}  // namespace weft::alerting
