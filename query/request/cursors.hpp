#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "query/planning/query.hpp"

namespace weft {

/// Writes and reads the cursors of one request. A cursor names the first row of a page.
class Cursors {
 public:
  /// `kind` names the request's call, order and shape.
  Cursors(std::string kind, Time now) : kind_(std::move(kind)), now_(now) {}

  /// Reads a cursor, and takes over its `now`. One of another kind, or a damaged one, is refused.
  RowName resume(std::string_view text);
  /// That of the first page, so that relative times mean the same on every page.
  [[nodiscard]] Time now() const { return now_; }
  /// The text for `next`, which is safe in a URL.
  [[nodiscard]] std::string at(const RowName& row) const;

 private:
  [[nodiscard]] uint32_t checksum(std::string_view bytes) const;

  std::string kind_;
  Time now_;
};

}  // namespace weft
