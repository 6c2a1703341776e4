#include "query/result/computed_columns.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "query/output/row_order.hpp"
#include "query/planning/derivation.hpp"

namespace weft {
namespace {

constexpr size_t kListedNames = 6;

/// Its errors list the names that there are, as those are seldom the table's.
std::vector<Formula> parse_computed(const Query& query, const std::vector<std::string>& names, const Limits& limits) {
  try {
    return parse_expressions("compute", query.computed, {names.begin(), names.end()}, limits);
  } catch (const Error& error) {
    if (error.fault() != Fault::Invalid) throw;
    std::vector<std::string> listed(std::min(names.size(), kListedNames));
    std::ranges::transform(std::span(names).first(listed.size()), listed.begin(), in_quotes);
    fail(Fault::Invalid, "{} (compute works on the result's columns: {}{})", error.what(), fmt::join(listed, ", "),
         names.size() > listed.size() ? ", ..." : "");
  }
}

Column with_nulls(const Column& sparse, size_t rows) {
  Column full{.position = sparse.position,
              .types = Buffer<ValueType>(rows, ValueType::Null),
              .bits = Buffer<uint64_t>(rows, 0),
              .strings = sparse.strings};
  full.rows.resize(rows);
  std::iota(full.rows.begin(), full.rows.end(), 0U);
  for (size_t cell = 0; cell < sparse.size(); ++cell) {
    full.types[sparse.rows[cell]] = sparse.types[cell];
    full.bits[sparse.rows[cell]] = sparse.bits[cell];
  }
  return full;
}

}  // namespace

ComputedColumns::ComputedColumns(const Query& query, const Resources& resources, size_t chunk_columns,
                                 std::vector<std::string>& names, Sheet::WideColumns& wide)
    : first_place_(names.size()),
      first_position_(chunk_columns),
      fills_(query.fill.kind != Fill::Kind::None && query.shape == Shape::Narrow),
      stop_(resources.stop) {
  check_expressions("compute", query.computed, resources.limits);
  // A selection that matches nothing has no columns to name, and is no mistake.
  if (!names.empty()) formulas_ = parse_computed(query, names, resources.limits);
  for (const NamedExpression& computed : query.computed) names.push_back(computed.name);
  if (query.shape != Shape::Wide) return;
  find_operands(wide);
  wide_group_ = wide.first.size() - 1;
  for (uint32_t each = 0; each < size(); ++each) wide.columns.push_back(first_position_ + each);
  wide.first.push_back(wide.columns.size());
}

void ComputedColumns::find_operands(const Sheet::WideColumns& wide) {
  std::set<uint32_t> places;
  for (const Formula& formula : formulas_) std::ranges::copy(formula.columns(), std::inserter(places, places.end()));
  for (const uint32_t place : places) {
    if (place >= first_place_) break;
    const auto group = static_cast<uint32_t>(std::ranges::upper_bound(wide.first, place) - wide.first.begin() - 1);
    operands_.push_back({place, group, wide.columns[place]});
  }
}

void ComputedColumns::add_to(Chunk& chunk) const {
  if (formulas_.empty() || chunk.empty()) return;
  if (wide_group_) {
    add_as_group(chunk);
  } else {
    evaluate(chunk);
  }
}

void ComputedColumns::evaluate(Chunk& chunk) const {
  for (uint32_t each = 0; each < size(); ++each) {
    Column column = formulas_[each].evaluate(chunk, stop_);
    column.position = first_place_ + each;
    if (fills_ && column.size() != chunk.size()) column = with_nulls(column, chunk.size());
    if (column.size() != 0) chunk.columns.push_back(std::move(column));
  }
}

/// A row for each time, with only the wide columns that the formulas read.
Chunk ComputedColumns::operands_by_time(const Chunk& chunk) const {
  Chunk wide;
  Buffer<uint32_t> wide_rows(chunk.size());
  for (const uint32_t row : rows_in_order(chunk, KeyOrder::ByTime)) {
    if (wide.empty() || wide.times.back() != chunk.times[row]) wide.times.push_back(chunk.times[row]);
    wide_rows[row] = wide.size() - 1;
  }
  wide.sensors.assign(wide.size(), *wide_group_);
  for (const Operand& operand : operands_) {
    const Column* column = chunk.find(operand.column);
    if (column == nullptr) continue;
    const auto rows =
        std::ranges::equal_range(column->rows, operand.group, {}, [&](uint32_t row) { return chunk.sensors[row]; });
    Column cells{.position = operand.place};
    for (const uint32_t& row : rows) cells.append(wide_rows[row], column->value(&row - column->rows.data()));
    if (cells.size() != 0) wide.columns.push_back(std::move(cells));
  }
  return wide;
}

void ComputedColumns::add_as_group(Chunk& chunk) const {
  Chunk wide = operands_by_time(chunk);
  evaluate(wide);
  for (Column& column : wide.columns) {
    if (column.position < first_place_) continue;
    column.position = column.position - first_place_ + first_position_;
    for (uint32_t& row : column.rows) row += chunk.size();
    chunk.columns.push_back(std::move(column));
  }
  chunk.sensors.insert(chunk.sensors.end(), wide.sensors.begin(), wide.sensors.end());
  chunk.times.insert(chunk.times.end(), wide.times.begin(), wide.times.end());
}

}  // namespace weft
