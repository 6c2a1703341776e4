#include "query/influxql/select.hpp"

#include "query/influxql/planning/evaluation.hpp"
#include "query/influxql/rows/input_rows.hpp"
#include "query/pipeline/picked_cell.hpp"

namespace weft::influxql {
namespace {

/// A plan at work on one measurement.
struct Reading {
  Reading(const SelectPlan& plan, const Measurement& measurement, const Resources& resources)
      : plain(plan, measurement),
        groups(measurement, plan, plain.tag_keys, resources),
        rows((plan.calls == 0 ? reading_rows : computed_rows)({plan, plain, groups, resources})) {}

  PlainInputs plain;
  Groups groups;
  std::unique_ptr<InputRows> rows;
  size_t next_group = 0;
};

bool shows_inputs_as_they_are(const SelectPlan& plan) {
  for (size_t column = 0; column < plan.formulas.size(); ++column) {
    const Expression& formula = plan.formulas[column];
    if (!formula.is(Expression::Kind::Input) || formula.slot != column || formula.cast != ValueType::Null) return false;
  }
  return true;
}

class Selected final : public Results {
 public:
  Selected(const Statement& statement, const Database& database)
      : resources_(database.resources),
        measurements_(measurements_of(database, statement, UnnamedPolicy::Default)),
        plan_memory_(*resources_.memory),
        plan_(plan_select(statement, measurements_, resources_, charge_to(plan_memory_, "name the fields"))),
        inputs_(plan_.inputs.size()),
        values_(shows_inputs_as_they_are(plan_) ? 0 : plan_.formulas.size()) {
    if (measurements_.empty()) require_database(database);
    if (plan_.condition.times.empty()) measurements_.clear();
    if (!plan_.descending) std::ranges::reverse(measurements_);
    for (const std::string& key : plan_.grouping) heading_.tags.push_back({key, ""});
  }

  const SeriesHeading* next_series() override {
    while (!reading_ || reading_->next_group == reading_->groups.size()) {
      if (reading_) {
        reading_.reset();
        measurements_.pop_back();
      }
      if (measurements_.empty()) return nullptr;
      reading_.emplace(plan_, measurements_.back(), resources_);
      heading_.name = measurements_.back().name();
    }
    const size_t group = reading_->next_group++;
    for (size_t key = 0; key < heading_.tags.size(); ++key) {
      heading_.tags[key].value = reading_->groups.sensors().tag(reading_->groups.members(group)[0], key);
    }
    if (plan_.fill.kind == Filling::Kind::Previous) previous_.assign(inputs_.size(), {});
    reading_->rows->start(group);
    return &heading_;
  }

  const Row* next_row() override {
    // fill() also stands in for an input that a row lacks.
    std::ranges::fill(inputs_, plan_.fill.number);
    if (!reading_->rows->next(*row_.time, inputs_)) return nullptr;
    for (size_t slot = 0; slot < previous_.size(); ++slot) {
      if (inputs_[slot].is_null()) {
        inputs_[slot] = previous_[slot].value();
      } else {
        previous_[slot].keep(*row_.time, inputs_[slot]);
      }
    }
    for (size_t column = 0; column < values_.size(); ++column) {
      values_[column] = evaluate(plan_.formulas[column], inputs_);
    }
    return &row_;
  }

 private:
  Resources resources_;
  std::vector<Measurement> measurements_;  ///< Those not yet finished, the next one last.
  Reservation plan_memory_;
  SelectPlan plan_;
  std::optional<Reading> reading_;
  std::vector<Value> inputs_;
  std::vector<KeptCell> previous_;  ///< Of each input, for fill(previous).
  std::vector<Value> values_;       ///< Of the formulas, unless they are just the inputs.
  SeriesHeading heading_{.columns = plan_.columns};
  Row row_{0, values_.empty() ? inputs_ : values_};
};

}  // namespace

std::unique_ptr<Results> run_select(const Statement& statement, const Database& database) {
  return std::make_unique<Selected>(statement, database);
}

}  // namespace weft::influxql
