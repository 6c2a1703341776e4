#pragma once

#include <string>
#include <string_view>

namespace weft {

/// A response body, made piece by piece. One thread at a time may use it. It does not refer to its request.
class Answer {
 public:
  virtual ~Answer() = default;
  [[nodiscard]] virtual std::string_view content_type() const = 0;
  /// Appends the next piece, of up to about 256 KiB, and returns whether it was the last. Only the last can be empty.
  /// Take the first piece before sending a status: most of what can fail has by then.
  virtual bool next(std::string& out) = 0;
};

}  // namespace weft
