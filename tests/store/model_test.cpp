#include <random>
#include <set>

#include <gtest/gtest.h>

#include "tests/store/scratch_store.hpp"

namespace weft {
namespace {

/// Drives the store and a plain map with the same random operations. The small budget makes blocks, tiles and
/// memtables small, so that a little data meets every edge between them.
class StoreModel : public testing::TestWithParam<int> {
 protected:
  size_t below(size_t end) { return random_() % end; }
  bool one_in(size_t odds) { return below(odds) == 0; }

  std::string any_sensor() { return "s" + std::to_string(one_in(3) ? 0 : below(sensors_)); }
  std::string any_column() {
    if (one_in(4)) return one_in(2) ? "short:a" : "few:b";
    return "c" + std::to_string(below(one_in(20) ? 90 : 4));
  }
  Time any_time() {
    if (one_in(300)) return one_in(4) ? kMinTime : -static_cast<Time>(below(5)) * 3000 * kDay;
    const Time recent = kToday - static_cast<Time>(below(times_)) * 10 * kSecond;
    return one_in(8) ? recent - static_cast<Time>(below(6)) * kDay : recent;
  }
  CellValue any_value() {
    switch (one_in(10) ? below(6) : 6) {
      case 0:
        return Value::of_int(static_cast<int64_t>(random_()));
      case 1:
        return Value::of_uint(random_());
      case 2:
        return Value::of_bool(one_in(2));
      case 3:
        return Value::of_string(std::string(below(40), static_cast<char>('a' + below(3))));
      case 4:
        return std::uniform_real_distribution(-1e9, 1e9)(random_);
      default:
        return static_cast<double>(below(1000)) / 10;
    }
  }
  Selection any_selection(const TableView& view) {
    Selection selection = everything_in(view);
    const size_t odds = 2 + below(sensors_);
    if (one_in(2)) std::erase_if(selection.sensors, [&](SensorId) { return !one_in(odds); });
    if (one_in(2)) std::erase_if(selection.columns, [&](ColumnId) { return one_in(2); });
    std::ranges::shuffle(selection.columns, random_);
    if (one_in(2)) selection.times.first = any_time();
    if (one_in(2)) selection.times.last = any_time();
    return selection;
  }

  Cells selected(const TableView& view, const Selection& selection) const {
    std::set<std::string_view> sensors;
    std::set<std::string_view> columns;
    for (const SensorId sensor : selection.sensors) sensors.insert(view.sensor_name(sensor));
    for (const ColumnId column : selection.columns) columns.insert(view.column_name(column));
    Cells cells;
    for (const auto& [key, cell] : model_) {
      if (selection.times.contains(key.time) && sensors.contains(key.sensor) && columns.contains(key.column)) {
        cells.emplace_hint(cells.end(), key, cell);
      }
    }
    return cells;
  }

  /// Drops all but the `limit(column)` cells nearest to one end, for each sensor and column.
  static void keep_versions(Cells& cells, bool newest, const std::function<size_t(const std::string&)>& limit) {
    std::vector<Cells::iterator> ordered;
    for (auto cell = cells.begin(); cell != cells.end(); ++cell) ordered.push_back(cell);
    if (newest) std::ranges::reverse(ordered);
    std::map<std::pair<std::string, std::string>, size_t> seen;
    for (const auto cell : ordered) {
      if (++seen[{cell->first.sensor, cell->first.column}] > limit(cell->first.column)) cells.erase(cell);
    }
  }

  void apply_settings() {
    std::erase_if(model_, [&](const auto& cell) {
      return cell.first.column == "short:a" && retention_ && cell.first.time < store_.clock->system() - *retention_;
    });
    if (versions_)
      keep_versions(model_, true, [&](const std::string& column) { return column == "few:b" ? *versions_ : SIZE_MAX; });
  }

  void write() {
    std::vector<std::pair<CellKey, CellValue>> cells;
    for (size_t rows = one_in(3) ? below(1500) : below(20) + 1; rows > 0; --rows) {
      const CellKey row{any_sensor(), any_time(), ""};
      for (size_t left = 1 + below(4); left > 0; --left)
        cells.push_back({{row.sensor, row.time, any_column()}, any_value()});
    }
    ASSERT_FALSE(store_.write(cells).failure);
    for (const auto& [key, cell] : cells) model_[key] = cell;
    apply_settings();
  }

  void erase() {
    Cells doomed;
    const auto seed = random_();
    const auto choose = [&](const TableView& view) {
      random_.seed(seed);
      Deletion deletion{any_selection(view), {}, {}};
      if (one_in(2)) deletion.selection.sensors.resize(std::min<size_t>(1, deletion.selection.sensors.size()));
      doomed = selected(view, deletion.selection);
      if (deletion.selection.columns.empty() || one_in(2)) return deletion;
      deletion.filters.push_back({0, Comparison::Greater, Value::of_float(50), "50"});
      const std::string tested(view.column_name(deletion.selection.columns[0]));
      std::erase_if(doomed, [&](const auto& cell) {
        const auto found = model_.find({cell.first.sensor, cell.first.time, tested});
        return found == model_.end() || !found->second.value().is_number() || found->second.value().to_double() <= 50;
      });
      return deletion;
    };
    const uint64_t deleted = store_->erase({}, choose, false);
    ASSERT_EQ(deleted, doomed.size());
    for (const auto& cell : doomed) model_.erase(cell.first);
  }

  /// To a new name or onto one that is in use; a column for some sensors or all.
  void rename() {
    if (model_.empty()) return;
    const CellKey picked = std::next(model_.begin(), static_cast<ptrdiff_t>(below(model_.size())))->first;
    const bool is_of_column = one_in(2);
    std::string CellKey::* const part = is_of_column ? &CellKey::column : &CellKey::sensor;
    const std::string name = is_of_column ? "c" + std::to_string(below(8))
                             : one_in(2)  ? any_sensor()
                                          : "r" + any_sensor();
    if (name == picked.*part) return;
    Cells moving;
    const auto seed = random_();
    const auto choose = [&](const TableView& view) {
      random_.seed(seed);
      Selection selection{view.sensors({.ids = {picked.sensor}}), view.columns(), {}};
      if (is_of_column) selection = {any_selection(view).sensors, {*view.find_column(picked.column)}, {}};
      moving = selected(view, selection);
      return Renaming{selection.sensors, is_of_column ? std::optional(selection.columns[0]) : std::nullopt, name, true};
    };
    const uint64_t moved = store_->rename({}, choose, false);
    ASSERT_EQ(moved, moving.size());
    for (const auto& [key, cell] : moving) {
      model_.erase(key);
      CellKey renamed = key;
      renamed.*part = name;
      model_.emplace(renamed, cell);
    }
    apply_settings();
  }

  void configure() {
    retention_ = one_in(3) ? std::nullopt : std::optional<Duration>(static_cast<Duration>(1 + below(100)) * kHour);
    versions_ = one_in(3) ? std::nullopt : std::optional<uint32_t>(1 + below(4));
    store_.configure([&](TableSettings& settings) {
      settings.families["short"].retention = retention_;
      settings.families["few"].max_versions = versions_;
    });
    apply_settings();
  }

  void check_scan(const TableView& view, KeyOrder via) {
    const ScanRequest request{.selection = any_selection(view),
                              .order = one_in(2) ? KeyOrder::BySensor : KeyOrder::ByTime,
                              .descending = one_in(2),
                              .any_order = one_in(3),
                              .via = via};
    using Key = std::pair<int64_t, int64_t>;
    std::map<int64_t, Key> passed;  // For each sensor if the order is free; else for all.
    Cells cells;
    for (const auto scan = view.scan(request); const auto step = scan->next();) {
      const Chunk& chunk = step->chunk;
      std::vector<Key> keys;
      for (size_t row = 0; row < chunk.size(); ++row) keys.emplace_back(chunk.sensors[row], chunk.times[row]);
      ASSERT_EQ(std::ranges::adjacent_find(keys, std::greater_equal()), keys.end());
      const std::map<int64_t, Key> before = passed;
      for (Key key : keys) {
        const int64_t lane = request.any_order ? key.first : 0;
        if (request.order == KeyOrder::ByTime) key = {key.second, key.first};
        if (request.descending) key = {~key.first, ~key.second};
        ASSERT_TRUE(!before.contains(lane) || before.at(lane) < key);
        passed[lane] = std::max(passed.try_emplace(lane, key).first->second, key);
      }
      add_cells(view, request.selection, chunk, cells);
    }
    ASSERT_TRUE(cells == selected(view, request.selection)) << "via " << name_of(via);
  }

  void check_edge(const TableView& view) {
    const EdgeRequest request{
        any_selection(view), one_in(4) ? EdgeRequest::End::Oldest : EdgeRequest::End::Newest, one_in(4) ? 3U : 1U, {}};
    Cells expected = selected(view, request.selection);
    keep_versions(expected, request.end == EdgeRequest::End::Newest,
                  [&](const std::string&) { return request.versions; });
    Cells cells;
    add_cells(view, request.selection, view.edge(request), cells);
    ASSERT_EQ(cells, expected);
  }

  /// A name with no readings left is in no answer.
  void check_names(const TableView& view) {
    std::map<std::string, std::set<std::string>> expected;
    for (const auto& cell : model_) expected[cell.first.sensor].insert(cell.first.column);
    std::map<std::string, std::set<std::string>> found;
    for (const SensorId sensor : view.sensors({})) {
      auto& columns = found[std::string(view.sensor_name(sensor))];
      for (const ColumnId column : view.columns_of({&sensor, 1})) columns.emplace(view.column_name(column));
    }
    ASSERT_EQ(found, expected);
  }

  void step() {
    const size_t choice = below(45);
    if (choice >= 40) return rename();
    if (choice < 22) return write();
    if (choice < 30) return store_->flush();
    if (choice < 32) return store_->compact();
    if (choice < 34) return store_.restart();
    if (choice < 36) return erase();
    if (choice < 38) return configure();
    store_.clock->passed += static_cast<Duration>(below(60)) * kMinute;
    apply_settings();
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  size_t sensors_ = GetParam() % 2 == 0 ? 5 : 400;
  size_t times_ = GetParam() % 3 == 0 ? 3 : 600;
  ScratchStore store_{4 * kMiB};
  Cells model_;
  std::optional<Duration> retention_;
  std::optional<uint32_t> versions_;
};

TEST_P(StoreModel, AgreesWithAPlainMapThroughBothTables) {
  ASSERT_FALSE(store_.write({{{"s0", kToday, "c0"}, 1.0}}).failure);
  model_[{"s0", kToday, "c0"}] = 1.0;
  for (int number = 0; number < 70; ++number) {
    SCOPED_TRACE(number);
    ASSERT_NO_FATAL_FAILURE(step());
    const auto view = store_->read({});
    ASSERT_NO_FATAL_FAILURE(check_scan(*view, KeyOrder::BySensor));
    ASSERT_NO_FATAL_FAILURE(check_scan(*view, KeyOrder::ByTime));
    ASSERT_NO_FATAL_FAILURE(check_edge(*view));
    ASSERT_NO_FATAL_FAILURE(check_names(*view));
  }
  store_->compact();
  EXPECT_TRUE(store_.read_all(KeyOrder::BySensor) == model_);
  EXPECT_TRUE(store_.read_all(KeyOrder::ByTime) == model_);
  EXPECT_EQ(store_.metric("weft_store_cells"), model_.size());
  EXPECT_EQ(store_.metric("weft_store_tombstones"), 0);
}

int seeds() {
  const char* const asked = std::getenv("WEFT_MODEL_SEEDS");
  return asked == nullptr ? 6 : std::stoi(asked);
}

INSTANTIATE_TEST_SUITE_P(Seeds, StoreModel, testing::Range(0, seeds()));

}  // namespace
}  // namespace weft
