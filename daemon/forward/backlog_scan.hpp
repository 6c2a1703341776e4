#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "daemon/forward/backlog.hpp"
#include "store/table_view.hpp"

namespace weft::forward {

/// Some of what one sensor is owed.
struct OwedTimes {
  SensorBacklog* sensor;
  TimeRange times;
};

/// Reads the rows that a table's `SensorBacklog`s stand for. Sensors that are owed like times share a scan.
class BacklogScan {
 public:
  struct Step {
    Chunk chunk;                  ///< It may be empty.
    std::vector<OwedTimes> done;  ///< What is no longer owed, once this step and all before it are delivered.
  };

  /// `view` and the entries of `backlog` must outlive it.
  BacklogScan(const TableView& view, TableBacklog& backlog, std::stop_token stop);

  /// Nothing at the end. A chunk takes about `most_bytes` at most, unless it is one row.
  std::optional<Step> next(size_t most_bytes);
  /// Of the last step's chunk.
  [[nodiscard]] const Selection& selection() const { return groups_.begin()->second.selection; }

 private:
  struct Group {
    Selection selection{.times = TimeRange::none()};
    std::vector<OwedTimes> owed;     ///< By sensor and time.
    std::vector<size_t> first_owed;  ///< By the sensor's position.
  };

  void keep_owed_rows(Chunk& chunk) const;
  void cut_into_pieces(Chunk chunk, size_t most_bytes);
  /// What the scan has passed since the last call, when it stands at this row.
  std::vector<OwedTimes> done_up_to(uint32_t sensor, Time time);

  const TableView& view_;
  std::stop_token stop_;
  std::vector<OwedTimes> without_readings_;
  std::map<std::pair<int, Time>, Group> groups_;  ///< The first is being scanned.
  std::unique_ptr<Scan> scan_;
  std::deque<Chunk> pieces_;
  size_t done_ = 0;  ///< In the group's `owed`.
};

}  // namespace weft::forward
