#pragma once

#include <memory>
#include <span>
#include <string>

#include "query/endpoints.hpp"

namespace weft {

/// What one client of GET /v1/live wants to hear of. Its table need not exist yet.
class Subscription {
 public:
  /// Throws on a mistake in the parameters. May block on the disk.
  Subscription(Store& store, const QueryRequest& request);
  ~Subscription();

  /// Appends a server-sent event for each matching row of a batch that was just stored. Thread-safe; never blocks.
  /// It breaks off as soon as `out` is longer than `most_bytes`.
  void append_events(const Batch& batch, std::span<const RefusedRow> refused, size_t most_bytes,
                     std::string& out) const;
  /// What it holds of the request's memory pool.
  [[nodiscard]] size_t size_bytes() const;

 private:
  class Matcher;
  std::unique_ptr<const Matcher> matcher_;
};

}  // namespace weft
