#pragma once

#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/batch.hpp"

namespace weft {

/// The layouts of adjacent rows of one batch that are stored as one row. Their slots follow the batch's own.
///
/// Narrow input has a row for each value, and most of what storing costs is for each row.
class JoinedLayouts {
 public:
  /// Bounds the row that many writes of one cell would make.
  static constexpr size_t kMostRows = 256;

  explicit JoinedLayouts(const Batch& batch) : first_slot_(batch.layouts().size()) {}

  /// The slot of the layout that has the fields of each of `rows` in turn.
  uint32_t slot_of(std::span<const Batch::Row> rows);

  [[nodiscard]] size_t size() const { return ends_.size(); }
  /// The batch's layouts that make up the `number`th joined one.
  [[nodiscard]] std::span<const uint32_t> parts(size_t number) const;

 private:
  uint32_t first_slot_;
  std::vector<uint32_t> parts_;
  std::vector<uint32_t> ends_;                             ///< In `parts_`.
  boost::unordered_flat_map<uint64_t, uint32_t> by_hash_;  ///< Guesses, checked on use.
};

}  // namespace weft
