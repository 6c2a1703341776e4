#include "query/influxql/rows/input_rows.hpp"

#include "query/influxql/series/feed.hpp"

namespace weft::influxql {
namespace {

FeedRequest request_for(const RowSource& source) {
  const SelectPlan& plan = source.plan;
  FeedRequest request{source.plain.columns, plan.condition.times, plan.descending};
  if (plan.rows.limit != 0) request.rows_per_group = plan.rows.offset + plan.rows.limit;
  return request;
}

class ReadingRows final : public InputRows {
 public:
  explicit ReadingRows(const RowSource& source)
      : source_(source), feed_(source.groups, request_for(source), source.resources), cursor_(feed_.cursor()) {}

  void start(size_t group) override {
    group_ = group;
    rows_ = 0;
  }

  bool next(Time& time, std::span<Value> inputs) override {
    const Page& page = source_.plan.rows;
    if (source_.plain.columns.empty()) return false;
    for (; !page.ends_before(rows_) && cursor_.in_group(group_); cursor_.advance()) {
      if (!page.holds(rows_++)) continue;
      for (const auto& [slot, column] : source_.plain.field_slots) cursor_.load(column, inputs[slot]);
      source_.plain.load_tags(source_.groups.sensors(), cursor_.sensor(), inputs);
      time = cursor_.time();
      cursor_.advance();
      return true;
    }
    return false;
  }

 private:
  RowSource source_;
  Feed feed_;
  Feed::Cursor cursor_;
  size_t group_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace

PlainInputs::PlainInputs(const SelectPlan& plan, const Measurement& measurement) {
  for (size_t slot = 0; slot < plan.inputs.size(); ++slot) {
    const Input& input = plan.inputs[slot];
    if (!input.steps.empty()) continue;
    if (const auto column = measurement.column(input.name, input.role)) {
      field_slots.emplace_back(slot, place_in(columns, *column));
    } else if (!is_field(input.role)) {
      tag_slots.emplace_back(slot, plan.grouping.size() + place_in(tag_keys, input.name));
    }
  }
}

void PlainInputs::load_tags(const MatchingSensors& sensors, uint32_t sensor, std::span<Value> inputs) const {
  for (const auto& [slot, key] : tag_slots) {
    const std::string_view tag = sensors.tag(sensor, key);
    if (!tag.empty()) inputs[slot] = Value::of_string(tag);
  }
}

std::unique_ptr<InputRows> reading_rows(const RowSource& source) { return std::make_unique<ReadingRows>(source); }

}  // namespace weft::influxql
