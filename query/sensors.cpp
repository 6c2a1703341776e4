#include <algorithm>
#include <deque>

#include "query/output/json_writer.hpp"
#include "query/queries.hpp"
#include "query/result/sensor_batches.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;

constexpr size_t kBatchSensors = 1024;
constexpr size_t kCellBytes = 32;
constexpr size_t kSheetTextBytes = 160 * kKiB;

std::string as_json(const std::vector<Attribute>& attributes) {
  std::string text;
  JsonWriter object(text);
  object.begin_object();
  for (const auto& [name, value] : attributes) object.key(name).string(value);
  object.end_object();
  return text;
}

class SensorSheets final : public Sheets {
 public:
  explicit SensorSheets(const Result& result)
      : result_(result),
        batches_(result, true),
        silent_since_(result.query().silent ? shifted(result.resources().now, -*result.query().silent) : kMaxTime),
        // One more than the page holds tells that there is another.
        wanted_(std::min(result.query().limit.value_or(UINT64_MAX), UINT64_MAX - 1) + 1) {}

  bool next(Sheet& sheet) override {
    if (unlisted_.empty() && !look_up_batch()) return false;
    const TablePlan& table = result_.tables()[batches_.table()];
    Chunk chunk{.columns = {{.position = 0}, {.position = 1}, {.position = 2}}};
    for (; !unlisted_.empty() && chunk.columns[2].strings.size() < kSheetTextBytes; unlisted_.pop_front()) {
      const auto& [sensor, times] = unlisted_.front();
      const std::string attributes = as_json(table.view->attributes(table.plan.selection.sensors[sensor]));
      chunk.columns[0].append(chunk.size(), Value::of_int(times.first));
      chunk.columns[1].append(chunk.size(), Value::of_int(times.last));
      chunk.columns[2].append(chunk.size(), Value::of_string(attributes));
      chunk.sensors.push_back(result_.first_group(batches_.table()) + sensor);
      chunk.times.push_back(0);
    }
    sheet.assign(std::move(chunk), KeyOrder::BySensor);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return batches_.cost(); }

 private:
  struct Seen {
    uint32_t sensor;
    Time time;
  };

  /// The time of each sensor's oldest or newest reading, for those that have any.
  std::vector<Seen> outermost(const std::vector<uint32_t>& sensors, End end) {
    const Chunk chunk = batches_.source().nearest(sensors, result_.query().selectors.times, end);
    std::vector<Seen> seen;
    for (size_t row = 0, next = 0; row < chunk.size(); row = next) {
      next = chunk.end_of_sensor(row);
      seen.push_back({chunk.sensors[row], chunk.times[end == End::Oldest ? row : next - 1]});
    }
    return seen;
  }

  bool look_up_batch() {
    if (!batches_.find_table()) return false;
    std::vector<Seen> lasts = outermost(batches_.take(kBatchSensors, kCellBytes), End::Newest);
    std::erase_if(lasts, [&](const Seen& last) { return last.time > silent_since_; });
    lasts.resize(std::min<uint64_t>(lasts.size(), wanted_));
    std::vector<uint32_t> listed(lasts.size());
    std::ranges::transform(lasts, listed.begin(), &Seen::sensor);
    for (const Seen& first : outermost(listed, End::Oldest)) {
      const Time last = std::ranges::lower_bound(lasts, first.sensor, {}, &Seen::sensor)->time;
      unlisted_.emplace_back(first.sensor, TimeRange{first.time, last});
    }
    wanted_ -= unlisted_.size();
    return true;
  }

  const Result& result_;
  SensorBatches batches_;
  Time silent_since_;
  uint64_t wanted_;
  std::deque<std::pair<uint32_t, TimeRange>> unlisted_;  ///< Of a batch: sensors, from first reading to last.
};

std::unique_ptr<Sheets> open_sensors(const Result& result) { return std::make_unique<SensorSheets>(result); }

}  // namespace

std::unique_ptr<Result> select_sensors(Store& store, Query query, const Resources& resources) {
  query.shape = Shape::Rows;
  query.descending = false;
  std::vector<TablePlan> tables = plan_tables(store, query, resources);
  for (TablePlan& table : tables) table.plan.needs_text = false;
  Heading heading{.time = TimeField::Absent,
                  .columns = {"first", "last", "attributes"},
                  .kinds = {ColumnKind::Times, ColumnKind::Times, ColumnKind::Json},
                  .fraction_digits = kAllFractionDigits};
  return std::make_unique<Result>(std::move(query), resources, std::move(tables), std::move(heading), open_sensors);
}

}  // namespace weft
