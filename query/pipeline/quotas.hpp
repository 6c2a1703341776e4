#pragma once

#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/plan.hpp"

namespace weft {

/// How many more cells a search wants of each series, as it moves away from one end of a time range.
class Quotas {
 public:
  Quotas(std::span<const Series> series, uint32_t count, EdgeRequest::End end, bool numbers_only);

  [[nodiscard]] EdgeRequest::End end() const { return end_; }
  /// How many series want more.
  [[nodiscard]] size_t open() const { return open_.size(); }
  /// The sensors of those, ascending.
  [[nodiscard]] std::vector<uint32_t> sensors() const;
  /// The cells that are still wanted. One that it has taken before is not.
  Chunk take(const Chunk& chunk);

 private:
  struct Quota {
    uint32_t wanted;
    TimeRange taken = TimeRange::none();
  };

  boost::unordered_flat_map<Series, Quota> open_;
  EdgeRequest::End end_;
  bool numbers_only_;
};

}  // namespace weft
