#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "daemon/handler/request.hpp"

namespace weft {

/// The HTTP/1 syntax of one request. What is malformed throws Fault::Invalid.
class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  /// `text` runs from the request line through the blank line.
  void read_head(std::string_view text);
  /// Takes framing and then data from the front of `input`, and returns the data: none if it needs more input.
  std::string_view read_body(std::string_view& input);

  [[nodiscard]] const RequestHead& head() const;
  /// Whether the whole request has been read.
  [[nodiscard]] bool done() const;
  [[nodiscard]] std::optional<uint64_t> content_length() const;
  /// Whether it has neither a length nor chunks, and so by the rules no body.
  [[nodiscard]] bool unframed() const;
  /// How many of the next bytes are known to be data.
  [[nodiscard]] uint64_t data_ahead() const;
  [[nodiscard]] bool is_http_1_1() const;
  [[nodiscard]] bool keep_alive() const;

 private:
  class Beast;
  std::unique_ptr<Beast> beast_;
};

}  // namespace weft
