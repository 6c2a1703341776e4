#pragma once

#include <cstdint>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/batch.hpp"

namespace weft {

/// Counts the cells that a body of one table writes twice. Sorts only if some sensor's rows are out of order.
class Overwrites {
 public:
  /// Looks at no more than `max_rows` rows, each of which takes 16 bytes.
  explicit Overwrites(size_t max_rows) : max_rows_(max_rows) {}

  void add(const Batch& batch, size_t first_row);
  uint64_t count();
  [[nodiscard]] size_t size_bytes() const;

 private:
  struct Row {
    Time time;
    uint32_t sensor;
    uint32_t layout;
  };
  struct Layout {
    uint32_t first_column;
    uint32_t size;
    uint64_t column_bits;
  };
  struct Sensor {
    Time newest = kMinTime;
    uint64_t column_bits = 0;  ///< Of the cells at that time.
  };

  uint32_t add_layout(const Batch& batch, const Batch::Layout& layout);

  size_t max_rows_;
  boost::unordered_flat_map<uint64_t, uint32_t> sensor_ids_;
  boost::unordered_flat_map<uint64_t, uint32_t> column_ids_;
  std::vector<Sensor> sensors_;
  std::vector<Layout> layouts_;
  std::vector<uint32_t> columns_;
  std::vector<Row> rows_;
  bool in_order_ = true;
};

}  // namespace weft
