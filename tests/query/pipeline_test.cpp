#include "query/pipeline/pipeline.hpp"

#include <future>
#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "query/output/json_writer.hpp"
#include "query/output/row_order.hpp"
#include "query/queries.hpp"
#include "query/request/page_answer.hpp"
#include "query/result/page.hpp"
#include "store/local/local_store.hpp"

namespace weft {
namespace {

constexpr Time kStart = 1'700'000'000 * kSecond;
constexpr uint32_t kSensors = 9;
constexpr int kMinutes = 90;

/// Sensors that report in bursts, fall silent, and mix types.
Batch patchy_readings() {
  std::mt19937 random(3);
  Batch batch;
  const uint32_t table = batch.add_table({});
  const std::array columns{batch.add_column(table, "a"), batch.add_column(table, "b")};
  for (uint32_t number = 0; number < kSensors; ++number) {
    const uint32_t sensor = batch.add_sensor(table, fmt::format("s{}", number));
    for (Time time = kStart; time < kStart + kMinutes * kMinute * (number + 1) / kSensors;) {
      batch.add_cell(columns[0], Value::of_int(90 + random() % 20));
      if (number % 3 != 0 && random() % 4 == 0) {
        batch.add_cell(columns[1], random() % 5 == 0 ? Value::of_string("off") : Value::of_float(random() % 64 / 4.0));
      }
      batch.end_row(sensor, time, 1);
      time += random() % 10 == 0 ? 12 * kMinute : 20 * kSecond;
    }
  }
  return batch;
}

class PipelineTest : public testing::Test {
 protected:
  void SetUp() override {
    const Batch batch = patchy_readings();
    std::promise<WriteResult> written;
    store_->write(batch, [&](WriteResult result) { written.set_value(std::move(result)); });
    ASSERT_FALSE(written.get_future().get().failure);
    view_ = store_->read({});
  }

  void TearDown() override {
    view_.reset();
    store_.reset();
    std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] Plan plan_of(Buckets buckets, std::initializer_list<std::string_view> aggregates) const {
    Plan plan{.selection = {view_->sensors({}), view_->columns(), {}},
              .shown_columns = 2,
              .aggregation = Aggregation{buckets}};
    for (const std::string_view name : aggregates) {
      for (const uint32_t column : {0, 1}) plan.aggregation->outputs.push_back({column, aggregate_named(name)});
    }
    return plan;
  }

  /// A line for each row, in the plan's order.
  std::vector<std::string> run(const Plan& plan, MemoryPool& pool) {
    Pipeline pipeline(view_, plan, {&pool, {}, kStart + kDay, stop_.get_token()});
    std::vector<std::string> lines;
    for (chunks_ = 0; const auto chunk = pipeline.next(); ++chunks_) {
      std::vector<std::string> rows(chunk->size());
      for (const Column& column : chunk->columns) {
        for (size_t cell = 0; cell < column.size(); ++cell) {
          JsonWriter(rows[column.rows[cell]] += ' ').number(column.position).value(column.value(cell));
        }
      }
      Buffer<uint32_t> order = rows_in_order(*chunk, plan.order);
      if (plan.descending) std::ranges::reverse(order);
      for (const uint32_t row : order)
        lines.push_back(fmt::format("{} {}{}", chunk->sensors[row], chunk->times[row], rows[row]));
    }
    return lines;
  }

  std::filesystem::path folder_ = fmt::format("{}/weft-pipeline-{}", testing::TempDir(), getpid());
  MemoryBudget budget_{256 * kMiB};
  std::unique_ptr<Store> store_ = open_local_store({.folder = folder_}, budget_);
  std::shared_ptr<const TableView> view_;
  std::stop_source stop_;
  size_t chunks_ = 0;
};

TEST_F(PipelineTest, GivesTheSameRowsHoweverLittleMemoryItHas) {
  std::mt19937 random(4);
  for (int round = 0; round < 150; ++round) {
    const Buckets buckets = Buckets::of_width(random() % 2 == 0 ? kMinute : 3 * kMinute);
    Plan plan = round % 3 == 0
                    ? plan_of(buckets, {round % 9 == 0 ? "changes" : "increase", "last"})
                    : plan_of(buckets, {round % 3 == 1 ? "twmean" : "median", round % 9 == 1 ? "duration" : "count"});
    plan.fill.kind =
        std::array{Fill::Kind::None, Fill::Kind::Null, Fill::Kind::Previous, Fill::Kind::Linear}[random() % 4];
    if (random() % 4 == 0) plan.fill.limit = 6 * kMinute;
    if (random() % 2 == 0) plan.selection.times.first = kStart + 7 * kMinute;
    if (random() % 2 == 0) plan.selection.times.last = kStart + 70 * kMinute;
    if (random() % 3 == 0) plan.aggregation->groups = {2, 0, 1, 0, 2, 2, 1, 0, 0};
    if (!plan.aggregation->groups.empty() && round % 2 == 0)
      plan.aggregation->combinations.assign(4, aggregate_named("sum"));
    if (random() % 4 == 0) plan.filters = {{0, Comparison::Greater, Value::of_int(93)}};
    plan.order = random() % 2 == 0 ? KeyOrder::BySensor : KeyOrder::ByTime;
    plan.descending = random() % 2 == 0;
    if (round % 2 == 0) plan.via = KeyOrder::BySensor;  // Which by time takes bands.

    const std::vector<std::string> whole = run(plan, budget_.queries);
    MemoryPool little(random() % 2 == 0 ? 40 * kKiB : 100 * kKiB);
    ASSERT_EQ(run(plan, little), whole) << "round " << round;
    ASSERT_GT(chunks_, 1) << "round " << round;
    ASSERT_EQ(little.used_bytes(), 0);
  }
}

TEST_F(PipelineTest, RefusesABucketWhoseValuesCannotFit) {
  Plan plan = plan_of(Buckets::single({}), {"median"});
  plan.aggregation->groups.assign(kSensors, 0);
  MemoryPool little(2 * kKiB);
  EXPECT_THAT([&] { run(plan, little); }, testing::ThrowsMessage<Error>(testing::HasSubstr("a smaller every=")));
}

TEST_F(PipelineTest, SkipsEmptyTimeQuickly) {
  Plan plan = plan_of(Buckets::of_width(1), {"max"});
  plan.selection.times = {0, kMaxTime - 1};
  const size_t buckets = run(plan, budget_.queries).size();
  plan.aggregation.reset();
  EXPECT_EQ(buckets, run(plan, budget_.queries).size());
}

TEST_F(PipelineTest, AnswersAQueryThatHasNoUrl) {
  const Query query{.selectors = {.columns = {"one"}, .times = {kStart, kStart}},
                    .derived = {{"one", "a/a"}},
                    .aggregates = {"last"},
                    .by = std::vector<std::string>{},
                    .combine = Combination::Sum,
                    .computed = {{"half", "one/2"}}};
  const auto result = select_readings(*store_, query, {&budget_.queries, {}, kStart + kDay});
  EXPECT_THAT(result->heading().field_names(), testing::ElementsAre("time", "sensor", "one", "half"));
  Page page(*result);
  Sheet sheet;
  ASSERT_TRUE(page.next(sheet));
  ASSERT_EQ(sheet.size(), 1);
  EXPECT_EQ(sheet.chunk().columns.at(0).value(0), Value::of_float(9));
  EXPECT_EQ(sheet.chunk().columns.at(1).value(0), Value::of_float(4.5));
  EXPECT_FALSE(page.next(sheet));
}

/// Rows a second apart, with no columns. It counts how often it is started.
class Seconds final : public Sheets {
 public:
  static constexpr uint32_t kSheets = 50;
  static constexpr uint32_t kRows = 1000;
  static inline int passes = 0;

  Seconds() { ++passes; }
  bool next(Sheet& sheet) override {
    if (row_ == kSheets * kRows) return false;
    Chunk chunk{.sensors = Buffer<uint32_t>(kRows, 0)};
    while (chunk.times.size() < kRows) chunk.times.push_back(row_++ * kSecond);
    sheet.assign(std::move(chunk), KeyOrder::ByTime);
    return true;
  }
  [[nodiscard]] ScanCost cost() const override { return {}; }

 private:
  uint32_t row_ = 0;
};

TEST_F(PipelineTest, CsvRunsItsQueryOnceWhetherOrNotItCanLookAllOfItOver) {
  MemoryPool little(kMiB);
  for (const auto& [pool, last_line] : {std::pair(&budget_.queries, "1970-01-01T13:53:19Z,s0\n"),
                                        std::pair(&little, "1970-01-01T13:53:19.000000000Z,s0\n")}) {
    const Resources resources{pool};
    const auto open = [](const Result&) -> std::unique_ptr<Sheets> { return std::make_unique<Seconds>(); };
    auto result = std::make_unique<Result>(Query{}, resources, plan_tables(*store_, {}, resources), Heading{}, open);
    Seconds::passes = 0;
    const auto answer = answer_with_page(std::move(result), {FormatName::Csv}, Cursors("", 0));
    std::string text;
    for (bool ended = false; !ended;) ended = answer->next(text);
    EXPECT_EQ(std::ranges::count(text, '\n'), 1 + Seconds::kSheets * Seconds::kRows);
    EXPECT_THAT(text, testing::EndsWith(last_line));
    EXPECT_EQ(Seconds::passes, 1);
  }
}

TEST_F(PipelineTest, EndsWhenAskedToStop) {
  stop_.request_stop();
  EXPECT_THROW(run(plan_of(Buckets::of_width(kMinute), {"sum"}), budget_.queries), Error);
}

}  // namespace
}  // namespace weft
