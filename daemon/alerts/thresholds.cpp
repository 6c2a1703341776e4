#include "daemon/alerts/thresholds.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "query/pipeline/chunk_rows.hpp"
#include "query/planning/derived_view.hpp"

namespace weft::alerting {
namespace {

/// A rule, with its filters' columns as places in a scan.
struct BoundRule {
  const Rule* rule;
  std::vector<Filter> filters;
};

/// One rule's way through one chunk, whose sensors are positions in the batch.
class Judge {
 public:
  Judge(const BoundRule& bound, const SensorBatch& batch, const Chunk& chunk, Ledger& ledger, Time now)
      : rule_(*bound.rule),
        filters_(bound.filters),
        batch_(batch),
        chunk_(chunk),
        ledger_(ledger),
        state_(ledger.state_of(rule_)),
        now_(now),
        passing_(passing_rows(chunk, filters_)) {}

  /// Nearly all sensors are clear and stay so, and those are skipped.
  void run() {
    size_t passing = next_passing(0);
    for (size_t row = 0; row < chunk_.size();) {
      if (passing < row) passing = next_passing(row);
      row = std::min(passing, next_with_state(row));
      if (row == chunk_.size()) break;
      const std::string_view sensor = batch_.names()[chunk_.sensors[row]];
      for (const size_t end = chunk_.end_of_sensor(row); row < end; ++row) judge(sensor, row);
    }
  }

 private:
  [[nodiscard]] size_t next_passing(size_t row) const {
    const std::string_view flags(reinterpret_cast<const char*>(passing_.data()), passing_.size());
    return std::min(flags.find('\1', row), flags.size());
  }

  /// No sensor from `row` up to the row that it returns has a state.
  [[nodiscard]] size_t next_with_state(size_t row) const {
    const auto sensors = state_.tables.find(batch_.table());
    if (sensors == state_.tables.end()) return chunk_.size();
    const auto name_of = [this](uint32_t position) { return batch_.names()[position]; };
    const auto next = sensors->second.lower_bound(name_of(chunk_.sensors[row]));
    if (next == sensors->second.end()) return chunk_.size();
    const std::span rest = std::span(chunk_.sensors).subspan(row);
    return row + (std::ranges::lower_bound(rest, std::string_view(next->first), {}, name_of) - rest.begin());
  }

  /// Null if the row has nothing for the filter to judge. Text such as "offline" is on neither side of a number.
  [[nodiscard]] Value operand(const Filter& filter, uint32_t row) const {
    const Column* const column = chunk_.find(filter.column);
    if (column == nullptr) return {};
    const auto cell = std::ranges::lower_bound(column->rows, row);
    if (cell == column->rows.end() || *cell != row) return {};
    const Value value = column->value(cell - column->rows.begin());
    const bool orders = filter.comparison != Comparison::Equal && filter.comparison != Comparison::NotEqual;
    return orders && filter.number.is_number() && !value.is_number() ? Value{} : value;
  }

  void judge(std::string_view sensor, uint32_t row) {
    const Time time = chunk_.times[row];
    if (time < state_.progress.horizon) return;
    const bool passes = passing_[row] != 0;
    const SensorState* const old = state_.find(batch_.table(), sensor);
    const bool is_clear = old == nullptr || old->phase == Phase::Clear;
    if ((is_clear && !passes) || (old != nullptr && time < old->since)) return;
    if (std::ranges::any_of(filters_, [&](const Filter& filter) { return operand(filter, row).is_null(); })) return;

    KeptCell reading;
    reading.keep(time, operand(filters_.front(), row));
    const auto change = [&](const SensorState& state) { ledger_.change(rule_, batch_.table(), sensor, state); };
    const Duration hold = rule_.settings.hold;
    if (is_clear) return change({hold == 0 ? Phase::Firing : Phase::Pending, time, now_, reading});
    // A value holds until the next reading.
    if (old->phase == Phase::Pending && time - old->since >= hold) {
      change({Phase::Firing, old->since, old->noticed, passes ? reading : old->latest});
    }
    if (!passes) return change({Phase::Clear, time, now_, reading});
    if (time >= old->latest.time()) ledger_.refresh(rule_, batch_.table(), sensor, reading);
  }

  const Rule& rule_;
  const std::vector<Filter>& filters_;
  const SensorBatch& batch_;
  const Chunk& chunk_;
  Ledger& ledger_;
  const RuleState& state_;
  Time now_;
  Buffer<uint8_t> passing_;
};

Chunk rows_of(const Chunk& chunk, std::span<const uint32_t> sensors) {
  Chunk own;
  auto from = chunk.sensors.begin();
  for (size_t first = 0, last = 0; first < sensors.size() && from != chunk.sensors.end(); first = ++last) {
    while (last + 1 < sensors.size() && sensors[last + 1] == sensors[last] + 1) ++last;
    const auto begin = std::lower_bound(from, chunk.sensors.end(), sensors[first]);
    from = std::upper_bound(begin, chunk.sensors.end(), sensors[last]);
    if (begin != from) append_rows(own, chunk, begin - chunk.sensors.begin(), from - chunk.sensors.begin());
  }
  return own;
}

/// Adds the rule's columns to `columns`. Nothing if the table lacks one.
std::optional<BoundRule> bind(const Rule& rule, const TableView& view, std::vector<ColumnId>& columns) {
  BoundRule bound{&rule};
  for (const Condition& condition : rule.selectors().conditions) {
    const std::optional<ColumnId> column = view.find_column(condition.column);
    if (!column) return std::nullopt;
    Filter& filter = bound.filters.emplace_back(condition.filter);
    filter.column = std::ranges::find(columns, *column) - columns.begin();
    if (filter.column == columns.size()) columns.push_back(*column);
  }
  return bound;
}

/// For rules with the same derived columns.
bool judge_in_one_scan(std::span<const Rule* const> rules, SensorBatch& batch, TimeRange times, Ledger& ledger,
                       const Resources& resources) {
  const auto& derivations = rules.front()->derivations;
  const auto view = derivations ? with_derived_columns(batch.view(), derivations, resources) : batch.view();
  ScanRequest request{.any_order = true, .stop = resources.stop};
  std::map<const SensorBatch::Positions*, std::vector<BoundRule>> by_sensors;
  Time horizon = kMaxTime;
  for (const Rule* rule : rules) {
    std::optional<BoundRule> bound = bind(*rule, *view, request.selection.columns);
    if (!bound) continue;
    by_sensors[&batch.selected_by(*rule)].push_back(std::move(*bound));
    horizon = std::min(horizon, ledger.state_of(*rule).progress.horizon);
  }
  request.selection.times = times.intersection({horizon, kMaxTime});
  if (by_sensors.empty() || request.selection.times.empty()) return false;

  std::vector<bool> is_wanted(batch.sensors().size());
  for (const auto& [sensors, bound] : by_sensors) {
    for (const uint32_t position : *sensors) is_wanted[position] = true;
  }
  std::vector<uint32_t> wanted;
  for (uint32_t position = 0; position < is_wanted.size(); ++position) {
    if (!is_wanted[position]) continue;
    wanted.push_back(position);
    request.selection.sensors.push_back(batch.sensors()[position]);
  }

  const std::unique_ptr<Scan> scan = view->scan(std::move(request));
  bool has_any = false;
  while (std::optional<ScanStep> step = scan->next()) {
    has_any = true;
    for (uint32_t& sensor : step->chunk.sensors) sensor = wanted[sensor];
    for (const auto& [sensors, bound] : by_sensors) {
      const bool has_all = sensors->size() == wanted.size();
      const Chunk some = has_all ? Chunk{} : rows_of(step->chunk, *sensors);
      if (!has_all && some.empty()) continue;
      for (const BoundRule& rule : bound) Judge(rule, batch, has_all ? step->chunk : some, ledger, resources.now).run();
    }
  }
  return has_any;
}

}  // namespace

bool judge_thresholds(std::span<const Rule* const> rules, SensorBatch& batch, TimeRange times, Ledger& ledger,
                      const Resources& resources) {
  std::map<std::string_view, std::vector<const Rule*>> by_derivations;
  for (const Rule* rule : rules) {
    if (!rule->is_on_silence() && !batch.selected_by(*rule).empty())
      by_derivations[rule->derivations_key].push_back(rule);
  }
  bool has_any = false;
  for (const auto& [key, alike] : by_derivations) has_any |= judge_in_one_scan(alike, batch, times, ledger, resources);
  return has_any;
}

}  // namespace weft::alerting
