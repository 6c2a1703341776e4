#pragma once

#include <vector>

#include "query/pipeline/picked_cell.hpp"
#include "query/pipeline/source.hpp"
#include "query/pipeline/stage.hpp"

namespace weft {

/// For each group and column, the nearest value on one side of a slice: what a fill carries or interpolates from.
/// It is shown the result's parts in turn, and searches only for what they and earlier searches leave unknown.
class Neighbours {
 public:
  /// `end` is Newest for the values before a slice. `whole` is the result's time range.
  Neighbours(Source& source, EdgeRequest::End end, TimeRange whole);

  /// Finds the neighbours of a slice, whose groups are consecutive.
  void move_to(const Slice& slice);
  /// Takes note of the slice's rows, as the result moves on from it.
  void pass(const Chunk& chunk);
  /// Its value is null if there is none.
  [[nodiscard]] const KeptCell& of(uint32_t group, uint32_t column) const { return series_[place(group, column)].cell; }

 private:
  enum class Found : uint8_t { NotYet, InRange, OutsideOrNever };
  struct Series {
    KeptCell cell;
    Found found = Found::NotYet;
  };

  [[nodiscard]] size_t place(uint32_t group, uint32_t column) const {
    return size_t{group - slice_.groups.front()} * columns_ + column;
  }
  [[nodiscard]] std::vector<uint32_t> unknown_among(std::span<const uint32_t> groups) const;
  void forget_all();
  void skip_absent_columns(std::span<const uint32_t> groups);
  void search_range(std::vector<uint32_t>& groups, TimeRange times);
  void search_outside(std::span<const uint32_t> groups);
  void take(const Chunk& chunk, Found found, bool replace);

  Source& source_;
  EdgeRequest::End end_;
  TimeRange whole_;
  bool ahead_;  ///< Whether the result moves toward this side.
  size_t columns_;
  Slice slice_;
  Reservation room_;
  std::vector<Series> series_;
};

}  // namespace weft
