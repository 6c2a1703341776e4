#include "query/influxql/series/matching_sensors.hpp"

#include <algorithm>

#include "query/influxql/planning/evaluation.hpp"
#include "query/influxql/series/places.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

/// The values of one tag that `term` lists, if that is all it says: the store's index then answers it. Else none.
std::vector<Attribute> listed_attributes(const Measurement& measurement, const Expression& term) {
  std::vector<Attribute> listed;
  if (term.is(Operator::Or)) {
    for (const Expression& alternative : term.operands) {
      const std::vector<Attribute> more = listed_attributes(measurement, alternative);
      if (more.empty() || (!listed.empty() && listed[0].name != more[0].name)) return {};
      listed.insert(listed.end(), more.begin(), more.end());
    }
    return listed;
  }
  if (!term.is(Operator::Equal) && !term.is(Operator::Matches)) return {};
  const Expression& name = term.operands[0];
  const Expression& wanted = term.operands[1];
  if (!name.is(Kind::Name) || is_field(name.role) || measurement.column(name.text, name.role)) return {};
  if (wanted.is(Kind::String)) listed.push_back({name.text, wanted.text});
  if (term.is(Operator::Matches)) {
    for (std::string& text : wanted.pattern->listed_texts()) listed.push_back({name.text, std::move(text)});
  }
  if (std::ranges::any_of(listed, [](const Attribute& each) { return each.value.empty(); })) return {};
  return listed;
}

/// The comparison, if `term` is an input against a number. A filter's `!=` would let strings pass.
std::optional<Comparison> filter_comparison(const Expression& term) {
  if (!term.is(Kind::Operation) || !term.operands[0].is(Kind::Input) || term.operands[0].cast == ValueType::Int ||
      !term.operands[1].is(Kind::Number) || !term.operands[1].number.is_number()) {
    return std::nullopt;
  }
  if (term.op == Operator::Less) return Comparison::Less;
  if (term.op == Operator::LessOrEqual) return Comparison::LessOrEqual;
  if (term.op == Operator::Greater) return Comparison::Greater;
  if (term.op == Operator::GreaterOrEqual) return Comparison::GreaterOrEqual;
  return std::nullopt;
}

}  // namespace

MatchingSensors::MatchingSensors(const Measurement& measurement, std::span<const Expression> terms,
                                 std::vector<std::string> tag_keys, const Resources& resources)
    : resources_(resources), tag_keys_(std::move(tag_keys)), memory_(*resources.memory) {
  std::vector<Attribute> indexed;
  Expression tag_test{.kind = Kind::Operation, .op = Operator::And};
  for (const Expression& term : terms) {
    const std::vector<Attribute> listed = listed_attributes(measurement, term);
    if (!listed.empty() && std::ranges::find(indexed, listed[0].name, &Attribute::name) == indexed.end()) {
      indexed.insert(indexed.end(), listed.begin(), listed.end());
      continue;
    }
    Expression bound = bind(measurement, term);
    if (!reads_rows(bound)) {
      tag_test.operands.push_back(std::move(bound));
    } else if (const auto comparison = filter_comparison(bound)) {
      const auto column = static_cast<uint32_t>(operands_[bound.operands[0].slot].place);
      filters_.push_back({column, *comparison, bound.operands[1].number});
    } else {
      if (bound.is(Operator::Or)) tag_test.operands.push_back(if_rows_pass(bound));
      row_test_.operands.push_back(std::move(bound));
    }
  }
  ids_ = measurement.view()->sensors({.attributes = std::move(indexed)});
  if (!tag_keys_.empty()) {
    keep_matching(*measurement.view(), tag_test);
  } else if (!is_true(evaluate(tag_test, {}))) {
    ids_.clear();
  }
}

Expression MatchingSensors::bind(const Measurement& measurement, Expression term) {
  if (term.is(Kind::Name)) {
    const std::optional<ColumnId> column = measurement.column(term.text, term.role);
    if (!column && is_field(term.role)) return Expression::of_number({});
    const size_t place = column ? place_in(tested_columns_, *column) : place_in(tag_keys_, term.text);
    return {.kind = Kind::Input, .cast = term.cast, .slot = place_in(operands_, {column.has_value(), place})};
  }
  if (term.is(Kind::Wildcard) || (term.is(Kind::Call) && !is_math_call(term))) {
    fail(Fault::Invalid, "{} is not supported in WHERE", term.is(Kind::Call) ? in_quotes(term.text + "()") : "*");
  }
  if (term.is(Operator::Divide)) term.op = Operator::DivideWhole;
  for (Expression& operand : term.operands) operand = bind(measurement, std::move(operand));
  return term;
}

bool MatchingSensors::reads_rows(const Expression& bound) const {
  if (bound.is(Kind::Input)) return operands_[bound.slot].is_column;
  return std::ranges::any_of(bound.operands, [&](const Expression& operand) { return reads_rows(operand); });
}

Expression MatchingSensors::if_rows_pass(Expression bound) const {
  if (!bound.is(Operator::And) && !bound.is(Operator::Or)) {
    return reads_rows(bound) ? Expression::of_number(Value::of_bool(true)) : std::move(bound);
  }
  for (Expression& operand : bound.operands) operand = if_rows_pass(std::move(operand));
  return bound;
}

void MatchingSensors::keep_matching(const TableView& view, const Expression& tag_test) {
  std::vector<Value> inputs(operands_.size());
  uint32_t kept = 0;
  for (const SensorId id : ids_) {
    resources_.throw_if_stopped();
    const std::vector<Attribute> attributes = view.attributes(id);
    const size_t heap_size = tag_heap_.size();
    for (const std::string& key : tag_keys_) {
      const auto attribute = std::ranges::find(attributes, key, &Attribute::name);
      tags_.push_back(attribute == attributes.end() ? 0 : store_text(tag_heap_, attribute->value));
    }
    load_tags(kept, inputs);
    if (is_true(evaluate(tag_test, inputs))) {
      ids_[kept++] = id;
    } else {
      tags_.resize(kept * tag_keys_.size());
      tag_heap_.resize(heap_size);
    }
    const size_t bytes = tags_.capacity() * sizeof(uint64_t) + tag_heap_.capacity();
    if (bytes > memory_.bytes()) memory_.resize(bytes, "select fewer sensors with WHERE, or name fewer tags");
  }
  ids_.resize(kept);
}

void MatchingSensors::load_tags(uint32_t sensor, std::span<Value> inputs) const {
  for (size_t slot = 0; slot < operands_.size(); ++slot) {
    if (!operands_[slot].is_column) inputs[slot] = Value::of_string(tag(sensor, operands_[slot].place));
  }
}

Plan MatchingSensors::plan(std::span<const uint32_t> sensors, std::vector<ColumnId> columns, TimeRange times) const {
  Plan plan{.shown_columns = static_cast<uint32_t>(columns.size()), .filters = filters_};
  std::vector<uint32_t> column_places;
  column_places.reserve(tested_columns_.size());
  for (const ColumnId column : tested_columns_) column_places.push_back(place_in(columns, column));
  for (Filter& filter : plan.filters) filter.column = column_places[filter.column];
  plan.selection = {.columns = std::move(columns), .times = times};
  for (const uint32_t sensor : sensors) plan.selection.sensors.push_back(ids_[sensor]);
  if (!row_test_.operands.empty()) {
    plan.predicate = [this, places = std::vector(sensors.begin(), sensors.end()), column_places](
                         const Chunk& chunk, std::span<uint8_t> keep) {
      test_rows(chunk, places, column_places, keep);
    };
  }
  return plan;
}

void MatchingSensors::test_rows(const Chunk& chunk, std::span<const uint32_t> sensors,
                                std::span<const uint32_t> column_places, std::span<uint8_t> keep) const {
  std::vector<std::pair<size_t, CellsByRow>> columns;
  for (size_t slot = 0; slot < operands_.size(); ++slot) {
    if (operands_[slot].is_column) columns.emplace_back(slot, CellsByRow(chunk, column_places[operands_[slot].place]));
  }
  std::vector<Value> inputs(operands_.size());
  const Expression& test = row_test_.operands.size() == 1 ? row_test_.operands[0] : row_test_;
  for (uint32_t row = 0; row < chunk.size(); ++row) {
    if (row == 0 || chunk.sensors[row] != chunk.sensors[row - 1]) load_tags(sensors[chunk.sensors[row]], inputs);
    if (keep[row] == 0) continue;
    resources_.throw_if_stopped();
    for (const auto& [slot, column] : columns) {
      if (!column.load(row, inputs[slot])) inputs[slot] = {};
    }
    keep[row] = is_true(evaluate(test, inputs)) ? 1 : 0;
  }
}

}  // namespace weft::influxql
