#pragma once

#include <span>

#include "daemon/alerts/ledger.hpp"
#include "daemon/alerts/sensor_batch.hpp"

namespace weft::alerting {

/// Follows one rule on silence. It looks at all of its sensors only when one of them may have fallen silent.
///
/// A sensor counts when its last reading passes the horizon. One that an import brings is behind it from the start.
class SilenceWatch {
 public:
  SilenceWatch(const Rule& rule, Ledger& ledger) : rule_(rule), ledger_(ledger), progress_(ledger.progress_of(rule)) {}

  /// For a time in which Weft could hear nothing.
  void note_outage(TimeRange outage);
  /// Whether it has been listening for long enough to call a sensor silent.
  [[nodiscard]] bool has_listened(Time now) const { return now - progress_.listening_since >= rule_.settings.silent; }
  /// For sensors that have had readings, of `earliest` or later.
  void hear(SensorBatch& batch, Time earliest, const Resources& resources);
  void check(Store& store, const Resources& resources);

 private:
  void look_at(const TableName& table, const TableView& view, std::span<const SensorId> sensors, bool may_begin,
               const Resources& resources);
  void judge(const TableName& table, std::string_view sensor, Time last, bool may_begin, Time now);

  const Rule& rule_;
  Ledger& ledger_;
  Progress& progress_;
  Time due_ = kMinTime;  ///< No sensor falls silent before this.
  Time looked_at_ = 0;
};

}  // namespace weft::alerting
