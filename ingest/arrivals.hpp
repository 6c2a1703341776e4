#pragma once

#include <cstdint>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/batch.hpp"

namespace weft {

/// Times for one request's untimed readings. They share one, but for a reading that would overwrite another, which
/// gets the next. No two requests in a process get the same time.
class Arrivals {
 public:
  /// The time for the open row of `batch`.
  Time time_for(const Batch& batch, uint32_t sensor);
  [[nodiscard]] size_t size_bytes() const {
    return times_.size() * sizeof(Time) + used_.bucket_count() * sizeof(decltype(used_)::value_type);
  }

 private:
  /// This request's times, ascending.
  std::vector<Time> times_;
  /// By the hash of a table, sensor and column: how many of the times it has used up.
  boost::unordered_flat_map<uint64_t, uint32_t> used_;
  std::vector<uint64_t> cells_;
};

}  // namespace weft
