#include "query/influxql/rows/select_rows.hpp"

#include "query/influxql/planning/formulas.hpp"

namespace weft::influxql {
namespace {

/// For the readers and steps of one run. Subqueries multiply those.
constexpr size_t kRunBytes = 16 * kKiB;
constexpr std::string_view kAdvice = "select fewer columns, or nest fewer subqueries";

}  // namespace

SelectRows::SelectRows(std::span<const InputPlace> places, const Groups& groups, const StepContext& context,
                       const Inputs::OpenReader& open)
    : plan_(context.plan),
      resources_(context.resources),
      memory_(*resources_.memory),
      inputs_(places, groups, context, open) {
  memory_.resize(kRunBytes, kAdvice);
  for (uint32_t slot = 0; slot < places.size(); ++slot) input_rows_.columns.push_back({.position = slot});
  for (const Expression& formula : plan_.formulas) {
    const bool is_input = formula.is(Expression::Kind::Input) && formula.cast == ValueType::Null;
    if (!is_input) formulas_.push_back(formula_of(formula));
    rows_.columns.push_back(is_input ? &input_rows_.columns[formula.slot] : &computed_.emplace_back());
  }
  if (plan_.fill.kind == Filling::Kind::Previous || !plan_.fill.number.is_null()) stand_ins_.resize(places.size());
}

void SelectRows::start(size_t group) {
  inputs_.start(group);
  for (KeptCell& stand_in : stand_ins_) stand_in.keep(0, plan_.fill.number);
}

const Rows* SelectRows::next() {
  resources_.throw_if_stopped();
  input_rows_.times.clear();
  for (Column& column : input_rows_.columns) clear_cells(column);
  if (!inputs_.next(input_rows_)) return nullptr;
  for (size_t slot = 0; slot < stand_ins_.size(); ++slot) {
    fill_gaps(input_rows_.columns[slot], input_rows_.size(), stand_ins_[slot], plan_.fill.number.is_null());
  }
  // The steps before hold about as much again.
  size_t bytes = kRunBytes + 2 * input_rows_.size_bytes();
  if (bytes > memory_.bytes()) memory_.resize(bytes, kAdvice);
  for (size_t column = 0; column < formulas_.size(); ++column) {
    computed_[column] = formulas_[column].evaluate(input_rows_, resources_.stop);
    bytes += computed_[column].size() * 2 * sizeof(uint64_t) + computed_[column].strings.size();
    if (bytes > memory_.bytes()) memory_.resize(bytes, kAdvice);
  }
  rows_.size = input_rows_.size();
  rows_.times = input_rows_.times;
  return &rows_;
}

}  // namespace weft::influxql
