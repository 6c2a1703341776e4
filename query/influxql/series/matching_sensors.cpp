#include "query/influxql/series/matching_sensors.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/influxql/planning/formulas.hpp"
#include "query/pipeline/chunk_rows.hpp"
#include "query/pipeline/place_in.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

/// The values of one tag that `term` lists, if that is all it says: the store's index then answers it. Else none.
std::vector<Attribute> listed_attributes(const SeriesSource& source, const Expression& term) {
  std::vector<Attribute> listed;
  if (term.is(Operation::Or)) {
    for (const Expression& alternative : term.operands) {
      const std::vector<Attribute> more = listed_attributes(source, alternative);
      if (more.empty() || (!listed.empty() && listed[0].name != more[0].name)) return {};
      listed.insert(listed.end(), more.begin(), more.end());
    }
    return listed;
  }
  if (!term.is(Operation::Equal)) return {};
  const Expression& name = term.operands[0];
  const Expression& wanted = term.operands[1];
  if (!name.is(Kind::Name) || is_field(name.role) || source.column(name.text, name.role)) return {};
  if (wanted.is(Kind::String)) listed.push_back({name.text, wanted.text});
  if (term.is_match()) {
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
  if (term.op >= Operation::Less && term.op <= Operation::GreaterOrEqual) return comparison_of(term.op);
  return std::nullopt;
}

/// Gives a bool for every row, as each term is a comparison or a bool. Nothing if there are no terms.
std::optional<Formula> all_of(std::vector<Expression> terms) {
  if (terms.empty()) return std::nullopt;
  return formula_of({.kind = Kind::Operation, .op = Operation::And, .operands = std::move(terms)});
}

}  // namespace

MatchingSensors::MatchingSensors(const SeriesSource& source, std::span<const Expression> terms,
                                 std::vector<std::string> tag_keys, const Resources& resources)
    : resources_(resources), tag_keys_(std::move(tag_keys)), memory_(*resources.memory) {
  std::vector<Attribute> indexed;
  std::vector<Expression> tag_terms;
  std::vector<Expression> row_terms;
  for (const Expression& term : terms) {
    const std::vector<Attribute> listed =
        source.has_index() ? listed_attributes(source, term) : std::vector<Attribute>();
    if (!listed.empty() && std::ranges::find(indexed, listed[0].name, &Attribute::name) == indexed.end()) {
      indexed.insert(indexed.end(), listed.begin(), listed.end());
      continue;
    }
    Expression bound = bind(source, term);
    if (!reads_rows(bound)) {
      tag_terms.push_back(std::move(bound));
    } else if (const auto comparison = filter_comparison(bound)) {
      filters_.push_back({bound.operands[0].slot - kFirstColumn, *comparison, bound.operands[1].number});
    } else {
      if (bound.is(Operation::Or)) tag_terms.push_back(if_rows_pass(bound));
      row_terms.push_back(std::move(bound));
    }
  }
  row_test_ = all_of(std::move(row_terms));
  if (row_test_) row_test_slots_ = row_test_->columns();
  ids_ = source.sensors(std::move(indexed));
  if (!tag_keys_.empty() || !tag_terms.empty()) keep_matching(source, all_of(std::move(tag_terms)));
}

Expression MatchingSensors::bind(const SeriesSource& source, Expression term) {
  if (term.is(Kind::Name)) {
    const std::optional<ColumnId> column = source.column(term.text, term.role);
    if (!column && is_field(term.role)) return Expression::of_number({});
    const uint32_t slot = column ? kFirstColumn + place_in(tested_columns_, *column) : place_in(tag_keys_, term.text);
    return {.kind = Kind::Input, .cast = term.cast, .slot = slot};
  }
  if (term.is(Kind::Wildcard) || (term.is(Kind::Call) && !math_operation(term))) {
    fail(Fault::Invalid, "{} is not supported in WHERE", term.is(Kind::Call) ? in_quotes(term.text + "()") : "*");
  }
  if (term.is(Operation::DivideOrZero)) term.op = Operation::DivideWhole;
  for (Expression& operand : term.operands) operand = bind(source, std::move(operand));
  return term;
}

bool MatchingSensors::reads_rows(const Expression& bound) {
  if (bound.is(Kind::Input)) return bound.slot >= kFirstColumn;
  return std::ranges::any_of(bound.operands, reads_rows);
}

Expression MatchingSensors::if_rows_pass(Expression bound) {
  if (!bound.is(Operation::And) && !bound.is(Operation::Or)) {
    return reads_rows(bound) ? Expression::of_number(Value::of_bool(true)) : std::move(bound);
  }
  for (Expression& operand : bound.operands) operand = if_rows_pass(std::move(operand));
  return bound;
}

void MatchingSensors::keep_matching(const SeriesSource& source, const std::optional<Formula>& tag_test) {
  constexpr size_t kSensorsAtOnce = 64;
  Chunk tags;
  for (uint32_t key = 0; key < tag_keys_.size(); ++key) tags.columns.push_back({.position = key});
  size_t kept = 0;
  for (size_t first = 0; first < ids_.size(); first += tags.size()) {
    resources_.throw_if_stopped();
    tags.times.resize(std::min(kSensorsAtOnce, ids_.size() - first));
    for (Column& column : tags.columns) clear_cells(column);
    for (uint32_t row = 0; row < tags.size(); ++row) {
      const std::vector<Attribute> attributes = source.tags(ids_[first + row]);
      for (Column& column : tags.columns) {
        const auto found = std::ranges::find(attributes, tag_keys_[column.position], &Attribute::name);
        column.append(row, Value::of_string(found == attributes.end() ? std::string_view() : found->value));
      }
    }
    const Column passes = tag_test ? tag_test->evaluate(tags) : Column{};
    for (uint32_t row = 0; row < tags.size(); ++row) {
      if (tag_test && passes.bits[row] == 0) continue;
      ids_[kept++] = ids_[first + row];
      for (const Column& column : tags.columns) tags_.push_back(store_text(tag_heap_, column.value(row).text));
    }
    const size_t bytes = tags_.capacity() * sizeof(uint64_t) + tag_heap_.capacity();
    if (bytes > memory_.bytes()) memory_.resize(bytes, "select fewer sensors with WHERE, or name fewer tags");
  }
  ids_.resize(kept);
}

void MatchingSensors::add_tags(size_t key, std::span<const uint32_t> sensors, Column& column, Missing missing) const {
  boost::unordered_flat_map<uint32_t, uint64_t> stored;
  for (uint32_t row = 0; row < sensors.size(); ++row) {
    const std::string_view text = tag(sensors[row], key);
    if (text.empty() && missing == Missing::Null) continue;
    const auto [known, is_new] = stored.try_emplace(sensors[row]);
    if (is_new) known->second = store_text(column.strings, text);
    column.append(row, Value::of_string({}));
    column.bits.back() = known->second;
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
  if (row_test_) {
    plan.predicate = [this, places = std::vector(sensors.begin(), sensors.end()), column_places](
                         const Chunk& chunk, std::span<uint8_t> keep) {
      test_rows(chunk, places, column_places, keep);
    };
  }
  return plan;
}

void MatchingSensors::test_rows(const Chunk& chunk, std::span<const uint32_t> sensors,
                                std::span<const uint32_t> column_places, std::span<uint8_t> keep) const {
  Chunk tested{.times = chunk.times};
  for (const uint32_t slot : row_test_slots_) {
    Column& cells = tested.columns.emplace_back();
    if (slot < kFirstColumn) {
      for (size_t row = tested.sensors.size(); row < chunk.size(); ++row)
        tested.sensors.push_back(sensors[chunk.sensors[row]]);
      add_tags(slot, tested.sensors, cells, Missing::Empty);
    } else if (const Column* column = chunk.find(column_places[slot - kFirstColumn])) {
      cells = *column;
    }
    cells.position = slot;
  }
  const Column passes = row_test_->evaluate(tested, resources_.stop);
  std::ranges::transform(keep, passes.bits, keep.begin(), std::bit_and());
}

}  // namespace weft::influxql
