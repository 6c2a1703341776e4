#include "daemon/alerts/silence.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace weft::alerting {
namespace {

constexpr size_t kSensorsAtOnce = 1024;
constexpr Duration kLongestPause = 10 * kSecond;

}  // namespace

// Were every restart to count, a box that restarts each night would never tell of a week's silence.
void SilenceWatch::note_outage(TimeRange outage) {
  if (outage.last - outage.first > rule_.settings.silent / 10) progress_.listening_since = outage.last;
}

void SilenceWatch::hear(SensorBatch& batch, Time earliest, const Resources& resources) {
  const SensorBatch::Positions& selected = batch.selected_by(rule_);
  if (selected.empty()) return;
  due_ = std::min(due_, shifted(earliest, rule_.settings.silent));
  const RuleState& state = ledger_.state_of(rule_);
  if (state.tables.empty()) return;
  std::vector<SensorId> silent;
  for (const uint32_t position : selected) {
    if (state.find(batch.table(), batch.names()[position]) != nullptr) silent.push_back(batch.sensors()[position]);
  }
  look_at(batch.table(), *batch.view(), silent, false, resources);
}

void SilenceWatch::check(Store& store, const Resources& resources) {
  const Time now = resources.now;
  const Duration silent = rule_.settings.silent;
  progress_.listening_since = std::min(progress_.listening_since, now);  // The clock may have been set back.
  // A new rule looks at once, to tell the sensors that are silent already from those that an import brings later.
  if (!has_listened(now) && progress_.horizon != kMinTime) return;
  if (now >= due_ || now < looked_at_) {
    if (std::abs(now - looked_at_) < std::min(silent / 50, kLongestPause)) return;
    looked_at_ = now;
    due_ = now + silent;
    try {
      for (const TableName& table : tables_named(store, rule_.selectors().table)) {
        const auto view = find_table(store, table);
        if (view) look_at(table, *view, rule_.selectors().select(*view).selection.sensors, true, resources);
      }
    } catch (...) {
      due_ = now;
      throw;
    }
  }
  progress_.horizon = now - silent;
}

void SilenceWatch::look_at(const TableName& table, const TableView& view, std::span<const SensorId> sensors,
                           bool may_begin, const Resources& resources) {
  for (size_t first = 0; first < sensors.size(); first += kSensorsAtOnce) {
    const auto some = sensors.subspan(first, std::min(kSensorsAtOnce, sensors.size() - first));
    Selection selection{{some.begin(), some.end()}, view.columns_of(some), {kMinTime, resources.now + kClockSkew}};
    std::erase_if(selection.columns, [&](ColumnId column) {
      return !rule_.selectors().includes_column(view.settings(), view.column_name(column));
    });
    if (selection.columns.empty()) continue;
    const Chunk newest = view.edge({.selection = std::move(selection), .stop = resources.stop, .needs_text = false});
    for (size_t row = 0, end = 0; row < newest.size(); row = end) {
      end = newest.end_of_sensor(row);
      judge(table, view.sensor_name(some[newest.sensors[row]]), newest.times[end - 1], may_begin, resources.now);
    }
  }
}

void SilenceWatch::judge(const TableName& table, std::string_view sensor, Time last, bool may_begin, Time now) {
  const SensorState* const state = ledger_.state_of(rule_).find(table, sensor);
  KeptCell reading;
  reading.keep(last, {});
  if (last > now - rule_.settings.silent) {
    due_ = std::min(due_, last + rule_.settings.silent);
    if (state == nullptr) return;
    if (state->phase != Phase::Clear && last <= state->since) return;
    ledger_.change(rule_, table, sensor, {Phase::Clear, last, now, reading});
    ledger_.forget(rule_, table, sensor);
  } else if (may_begin && (state == nullptr || state->phase == Phase::Clear) && last > progress_.horizon) {
    const bool fires = rule_.settings.hold == 0 && has_listened(now);
    ledger_.change(rule_, table, sensor, {fires ? Phase::Firing : Phase::Pending, last, now, reading});
  }
}

}  // namespace weft::alerting
