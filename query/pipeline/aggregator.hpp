#pragma once

#include <optional>

#include "query/pipeline/slice_aggregator.hpp"
#include "query/pipeline/table_feeder.hpp"

namespace weft {

/// Works out slices from the source's readings.
class Aggregator final : public SliceAggregator {
 public:
  explicit Aggregator(Source& source);

  [[nodiscard]] size_t max_rows() const override;
  std::optional<Chunk> aggregate(const Slice& slice, bool divisible) override;
  [[nodiscard]] double fullness() const override { return static_cast<double>(used_bytes_) / source_.stage_bytes(); }

 private:
  [[nodiscard]] size_t mean_width(std::span<const uint32_t> groups) const;
  [[nodiscard]] bool holds_would_overflow(const Slice& slice) const;
  [[nodiscard]] bool edges_suffice(TimeRange times) const;
  bool add_readings(BucketTable& table, const Slice& slice, bool divisible);
  bool reserve(size_t table_bytes, size_t series_bytes, bool divisible);

  Source& source_;
  std::span<const uint32_t> sparse_widths_;
  size_t width_;  ///< How many columns a row has, on average.
  Reservation room_;
  size_t used_bytes_ = 0;

  // How things stood at the end of the last slice, which the next one often continues.
  Slice last_slice_;
  SeriesStanding standing_;
};

/// What each of `readings`, found outside the plan's range, would make of its own bucket.
Chunk aggregate_neighbours(const Source& source, std::span<const uint32_t> groups, const Chunk& readings);

}  // namespace weft
