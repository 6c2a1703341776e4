#include "tests/durability/simulated_store.hpp"

#include <future>

#include <spdlog/spdlog.h>

#include "store/pinned_files.hpp"
#include "store/summary_view.hpp"

namespace weft {
namespace {

std::string text_of(const Value& value) {
  return value.type == ValueType::String ? std::string(value.text) : std::to_string(value.as_int());
}

/// Adds the one cell that each lasting summary stands for.
class SummarizedCells final : public SummarySink {
 public:
  SummarizedCells(const TableView& view, const TableName& table, Facts& cells)
      : view_(view), table_(table), cells_(cells) {}

  void add_all() {
    const Buckets hours = Buckets::of_width(kHour);
    ScanCost cost;
    view_.summaries()->read(
        {.selection = all_, .buckets = hours, .parts = {.ends = true}, .quick_times = TimeRange::none()}, *this, cost);
  }

 private:
  bool add(SeriesSummary& summary) override {
    const Cell cell{table_, std::string(view_.sensor_name(all_.sensors[summary.sensor])),
                    std::string(view_.column_name(all_.columns[summary.column])), summary.last.time()};
    if (summary.totals.count != 1 || !cells_.emplace(cell.key(), text_of(summary.last.value())).second)
      fail(Fault::Corrupt, "{} counts twice", cell.key());
    return true;
  }
  bool add_readings(const std::vector<uint32_t>& /*sensors*/, TimeRange /*times*/) override { return true; }

  const TableView& view_;
  const TableName& table_;
  Facts& cells_;
  Selection all_{view_.sensors({}), view_.columns(), {}};
};

Facts cells_of(const TableView& view, const TableName& table, KeyOrder via) {
  const Selection all{view.sensors({}), view.columns(), {}};
  Facts cells;
  for (const auto scan = view.scan({.selection = all, .order = via, .via = via}); const auto step = scan->next();) {
    for (const Column& column : step->chunk.columns) {
      for (size_t i = 0; i < column.size(); ++i) {
        const uint32_t row = column.rows[i];
        const Value value = column.value(i);
        const Cell cell{table, std::string(view.sensor_name(all.sensors[step->chunk.sensors[row]])),
                        std::string(view.column_name(all.columns[column.position])), step->chunk.times[row]};
        cells[cell.key()] = text_of(value);
      }
    }
  }
  return cells;
}

}  // namespace

std::string key_of(const TableName& table) { return table.space + '/' + table.table + '|'; }

std::string Cell::key() const { return key_of(table) + sensor + '|' + column + '|' + std::to_string(time); }

void StillClock::sleep(Duration /*duration*/, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  ++asleep_;
  changed_.notify_all();
  if (!changed_.wait(lock, stop, [this, before = passes_] { return passes_ != before; })) --asleep_;
}

void StillClock::run_upkeep() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return asleep_ == kSchedulers; });
  asleep_ = 0;
  ++passes_;
  changed_.notify_all();
  changed_.wait(lock, [this] { return asleep_ == kSchedulers; });
}

SimulatedStore::SimulatedStore(const std::shared_ptr<SimulatedDisk>& disk, bool is_cramped, const std::string& folder,
                               std::shared_ptr<StillClock> clock)
    : budget_(64 * kMiB), clock_(std::move(clock)) {
  if (spdlog::get_level() == spdlog::level::info) spdlog::set_level(spdlog::level::off);
  if (is_cramped) std::construct_at(&budget_.memtables, 64 * kKiB);
  SimulatedDisk::activity = "start";
  store_ = open_local_store({.folder = folder, .files = disk, .clock = clock_}, budget_);
}

void SimulatedStore::wait(Duration duration) {
  constexpr int kSteps = 4;
  for (int step = 0; step < kSteps; ++step) {
    clock_->passed += duration / kSteps;
    clock_->run_upkeep();
  }
}

double SimulatedStore::metric(std::string_view name) {
  const std::vector<StoreMetric> metrics = store_->metrics();
  return metrics.at(std::ranges::find(metrics, name, &StoreMetric::name) - metrics.begin()).value;
}

uint64_t SimulatedStore::erase(const TableName& table, const SensorSelector& sensors, TimeRange times) {
  const auto choose = [&](const TableView& view) {
    const std::vector<SensorId> chosen = view.sensors(sensors);
    return Deletion{{chosen, view.columns_of(chosen), times}};
  };
  return store_->erase(table, choose, false);
}

Facts SimulatedStore::cells(const TableName& table) {
  const auto view = store_->read(table);
  Facts cells = cells_of(*view, table, KeyOrder::BySensor);
  if (cells != cells_of(*view, table, KeyOrder::ByTime)) fail(Fault::Corrupt, "the stored tables disagree");
  SummarizedCells(*view, table, cells).add_all();
  return cells;
}

void SimulatedStore::write(const std::vector<Cell>& cells) {
  Batch batch;
  for (const Cell& cell : cells) {
    const uint32_t table = batch.add_table(cell.table);
    batch.add_cell(batch.add_column(table, cell.column), std::isdigit(cell.value[0]) != 0
                                                             ? Value::of_int(std::stoll(cell.value))
                                                             : Value::of_string(cell.value));
    batch.end_row(batch.add_sensor(table, cell.sensor), cell.time, 1);
  }
  const auto answer = std::make_shared<std::promise<WriteResult>>();
  std::future<WriteResult> answered = answer->get_future();
  store_->write(batch, [answer](WriteResult result) { answer->set_value(std::move(result)); });
  const WriteResult result = answered.get();
  if (result.failure) throw Error(result.failure->fault(), result.failure->what());
  if (!result.refused.empty()) throw Error(Fault::Invalid, *result.refused[0].reason);
}

Facts SimulatedStore::facts() {
  Facts facts;
  for (const std::string& space : store_->namespaces()) {
    facts[space + '/'] = "exists";
    for (const TableSummary& table : store_->tables(space)) {
      const auto view = store_->read(table.name);
      facts.merge(cells(table.name));
      const std::string key = key_of(table.name);
      facts[key] = "exists";
      if (const Duration ahead = view->settings().max_future; ahead != TableSettings{}.max_future) {
        facts[key + "max_future"] = std::to_string(ahead);
      }
      for (const SensorId sensor : view->sensors({})) {
        for (const Attribute& attribute : view->attributes(sensor)) {
          if (attribute.name == "room")
            facts[fmt::format("{}room of {}", key, view->sensor_name(sensor))] = attribute.value;
        }
      }
    }
  }
  return facts;
}

std::string SimulatedStore::damage() {
  std::string problems;
  for (const auto files = store_->pin_files(); const auto part = files->verify();) {
    if (!part->problem.empty()) problems += part->file + ": " + part->problem + '\n';
  }
  return problems;
}

}  // namespace weft
