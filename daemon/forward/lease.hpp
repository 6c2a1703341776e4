#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "daemon/forward/backlog.hpp"
#include "store/model/written_times.hpp"
#include "store/store.hpp"

namespace weft::forward {

/// What a batch writes to. The batch must outlive it.
class Footprint {
 public:
  /// `store` has not been given the batch yet.
  Footprint(const Batch& batch, const Via& via, Store& store);

  /// Adds it exactly, for the tables that `wants` accepts.
  void add_to(Backlog& backlog, Time now, const std::function<bool(const TableName&)>& wants) const;

 private:
  friend class Lease;

  const Batch& batch_;
  std::vector<WrittenTimes> written_;
  std::vector<Batch::GivenAttribute> new_attributes_;
  std::vector<Source> sources_;      ///< By table slot.
  std::vector<TimeRanges> times_;    ///< By table slot.
  std::vector<uint64_t> checksums_;  ///< By sensor slot.
};

/// The sensors and times that the journal already calls owed, ahead of any write to them. Writes inside it need no sync
/// of their own; in exchange, all of it is sent again after a crash. For each table it is one `Sweep`.
class Lease {
 public:
  /// The most sensors that it tells apart in one table.
  explicit Lease(size_t most_sensors) : most_sensors_(most_sensors) {}

  [[nodiscard]] bool covers(const Footprint& write) const;
  /// Adds to `extension` what this lacks of `write`, with room for the readings that will follow it.
  void plan_extension(const Footprint& write, Time now, Backlog& extension) const;
  void extend(const Backlog& extension);
  /// Gives up all times. It keeps the sensors, which are likely to write again.
  void end_times();
  void clear() { tables_ = {}; }

  /// Whether it has far more times than live readings need.
  [[nodiscard]] bool is_wide() const { return is_wide_; }
  [[nodiscard]] const Backlog& as_backlog() const { return tables_; }

 private:
  /// By table slot. Never null.
  [[nodiscard]] std::vector<const Sweep*> sweeps_for(const Footprint& write) const;

  size_t most_sensors_;
  Backlog tables_;
  bool is_wide_ = false;
};

}  // namespace weft::forward
