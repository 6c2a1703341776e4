#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/source.hpp"

namespace weft {

/// Follows the highs of some sensors' columns, to tell how far each reading went up: the input of `increase`.
class Meters {
 public:
  /// Reads up to `start`, from the nearest reading before the plan's range, so that where a slice starts cannot show.
  Meters(Source& source, const std::vector<uint32_t>& sensors, Time start);

  /// The same rows, with each number's step in its place. Each sensor's rows come by ascending time.
  Chunk steps(const Chunk& chunk);
  [[nodiscard]] size_t size_bytes() const { return highs_.bucket_count() * sizeof(decltype(highs_)::value_type); }

 private:
  void start_from_outside(Source& source, const std::vector<uint32_t>& sensors);

  std::vector<bool> metered_;                                              ///< By column.
  boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, Value> highs_;  ///< By sensor and column.
};

}  // namespace weft
