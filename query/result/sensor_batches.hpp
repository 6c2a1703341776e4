#pragma once

#include <optional>
#include <span>
#include <vector>

#include "query/pipeline/source.hpp"
#include "query/result/result.hpp"

namespace weft {

/// Goes through a result's sensors a batch at a time, table after table, in its query's direction.
class SensorBatches {
 public:
  /// With `from_start`, it leaves out those before the result's start. The result must outlive it.
  SensorBatches(const Result& result, bool from_start);

  /// Moves to a table that has sensors left. False if there is none.
  bool find_table();
  // These are of that table.
  [[nodiscard]] size_t table() const { return table_; }
  Source& source() { return *source_; }
  /// From one to `most` sensors, ascending: as many as have series that fit a stage.
  std::vector<uint32_t> take(size_t most, size_t series_bytes);
  std::vector<uint32_t> take_all();

  [[nodiscard]] ScanCost cost() const;

 private:
  void open(size_t table);

  const Result& result_;
  bool descending_;
  uint32_t first_group_ = 0;  ///< Of those to go through.
  uint32_t end_group_;
  size_t opened_ = 0;
  size_t table_ = 0;
  std::optional<Source> source_;
  std::span<const uint32_t> left_;
  ScanCost earlier_cost_;
};

}  // namespace weft
