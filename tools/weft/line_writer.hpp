#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/batch.hpp"
#include "store/model/buffer.hpp"

namespace weft {

/// Writes a batch's rows as line protocol in nanoseconds, which carries every reading exactly.
class LineWriter {
 public:
  /// `batch` outlives this, unchanged.
  explicit LineWriter(const Batch& batch);

  /// Whether they have one sensor, time and family, so that a table's settings take both or neither.
  [[nodiscard]] bool can_share_line(const Batch::Row& row, const Batch::Row& next) const {
    return row.sensor == next.sensor && row.time == next.time && families_[row.layout] &&
           families_[row.layout] == families_[next.layout];
  }
  /// At least what a row's line has apart from its fields.
  [[nodiscard]] size_t frame_bytes(const Batch::Row& row) const;
  /// With `stays_open`, the next row's fields go on the same line.
  void append(const Batch::Row& row, bool stays_open, Buffer<char>& out);

 private:
  const Batch& batch_;
  std::vector<std::string> series_;                        ///< By sensor slot: `table,tags`.
  std::vector<std::string> keys_;                          ///< By column slot: `,key=`.
  std::vector<size_t> room_bytes_;                         ///< By layout: what its keys and numbers may take.
  std::vector<std::optional<std::string_view>> families_;  ///< By layout, if it has only one.
  bool is_open_ = false;
};

}  // namespace weft
