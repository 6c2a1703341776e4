#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "query/request/query_request.hpp"

namespace weft {

/// The first row of a page. It goes by names and times, so it outlasts writes, deletes and restarts.
struct Cursor {
  Time now = 0;  ///< Of the first page, so that relative times mean the same on every page.
  Time time = 0;
  std::string sensor;
  std::string column;
};

/// A request's `limit` and `cursor`.
class Paging {
 public:
  /// `kind` names the request's call, order and shape. A cursor of another kind, or a damaged one, is refused.
  Paging(const QueryRequest& request, std::string kind);

  [[nodiscard]] uint64_t limit() const { return limit_; }
  [[nodiscard]] const std::optional<Cursor>& start() const { return start_; }
  [[nodiscard]] Time now() const { return now_; }
  /// The text for `next`, which is safe in a URL.
  [[nodiscard]] std::string cursor_at(Time time, std::string_view sensor, std::string_view column) const;

 private:
  [[nodiscard]] Cursor parse(std::string_view text) const;
  [[nodiscard]] uint32_t checksum(std::string_view bytes) const;

  std::string kind_;
  uint64_t limit_;
  std::optional<Cursor> start_;
  Time now_;
};

}  // namespace weft
