#pragma once

#include <optional>

#include "query/pipeline/holds.hpp"
#include "query/pipeline/meters.hpp"
#include "query/pipeline/source.hpp"
#include "query/pipeline/stage.hpp"

namespace weft {

/// Works out slices of an aggregated result, each whole and in memory. Any slice gives the same values in any order.
class Aggregator {
 public:
  explicit Aggregator(Source& source);

  /// How many rows fit a stage's memory, unless their aggregates keep every value.
  [[nodiscard]] size_t max_rows() const;
  /// The slice's rows; or nothing if they outgrow a stage's memory and `divisible` says that less could be asked for.
  std::optional<Chunk> aggregate(const Slice& slice, bool divisible);
  /// How much of a stage's memory the last slice took, or could have. What it took stays reserved until the next.
  [[nodiscard]] double fullness() const { return static_cast<double>(used_bytes_) / source_.stage_bytes(); }

 private:
  [[nodiscard]] bool edges_suffice(TimeRange times) const;
  [[nodiscard]] bool totals_suffice() const;
  bool add_readings(BucketTable& table, const Slice& slice, bool divisible);
  bool add_batch(BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times, bool divisible);
  bool reserve(size_t table_bytes, size_t series_bytes, bool divisible);

  Source& source_;
  std::optional<size_t> sparse_width_;
  Reservation room_;
  size_t used_bytes_ = 0;

  // How things stood at the end of the last slice, which the next one often continues.
  Slice last_slice_;
  std::optional<Meters::Standing> standing_;
  std::optional<Holds::Holding> holding_;
};

/// What each of `readings`, found outside the plan's range, would make of its own bucket.
Chunk aggregate_neighbours(const Source& source, std::span<const uint32_t> groups, const Chunk& readings);

}  // namespace weft
