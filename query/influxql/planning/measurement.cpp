#include "query/influxql/planning/measurement.hpp"

#include <algorithm>
#include <set>

#include "query/pipeline/place_in.hpp"

namespace weft::influxql {
namespace {

/// A field may be called `sensor` or `column` here; only `:time` needs its colon.
std::string field_name(std::string_view column) {
  return std::string(column == ":sensor" || column == ":column" ? column.substr(1) : column);
}

std::optional<ColumnId> stored_column(const TableView& view, std::string_view name) {
  return view.find_column(canonical_column(name));
}

std::optional<FieldKind> kind_asked(Role role) {
  if (role == Role::Text) return FieldKind::Text;
  return role == Role::Bools ? std::optional(FieldKind::Bool) : std::nullopt;
}

void add_typed_columns(const Expression& expression, const TableView& view, std::vector<TypedColumn>& columns) {
  for (const Expression& operand : expression.operands) add_typed_columns(operand, view, columns);
  const auto kind = kind_asked(expression.role);
  if (!kind || !expression.is(Expression::Kind::Name)) return;
  if (const auto column = stored_column(view, expression.text)) place_in(columns, {*column, *kind});
}

}  // namespace

Measurement::Measurement(std::string name, std::shared_ptr<const TableView> stored, const Statement& statement,
                         const Resources& resources)
    : name_(std::move(name)), stored_(std::move(stored)) {
  std::vector<TypedColumn> typed;
  for (const SelectedField& field : statement.fields) add_typed_columns(field.expression, *stored_, typed);
  if (statement.condition) add_typed_columns(*statement.condition, *stored_, typed);
  view_ = std::make_shared<TypedView>(stored_, std::move(typed), resources);
}

std::optional<ColumnId> Measurement::column(std::string_view name, Role role) const {
  const auto column = role == Role::Tag ? std::nullopt : stored_column(*stored_, name);
  const auto kind = kind_asked(role);
  return column && kind ? view_->id_of({*column, *kind}) : column;
}

std::map<std::string, ValueType> Measurement::fields(const Resources& resources, const Charge& charge) const {
  constexpr size_t kSensorsAtOnce = 64;
  const std::vector<SensorId> all = view_->sensors({});
  std::vector<ColumnId> untyped = stored_->columns_of(all);
  size_t name_bytes = 0;
  for (const ColumnId column : untyped) name_bytes += stored_->column_name(column).size();
  charge(2 * name_bytes);  // Callers copy them.
  std::map<std::string, ValueType> types;
  for (auto first = all.begin(); first != all.end() && !untyped.empty();) {
    const auto end = std::ranges::next(first, kSensorsAtOnce, all.end());
    const Selection selection{{first, end}, untyped};
    const Chunk newest = stored_->edge({.selection = selection, .stop = resources.stop, .needs_text = false});
    view_->types().learn(newest, selection);
    for (auto column = newest.columns.rbegin(); column != newest.columns.rend(); ++column) {
      const ColumnId id = untyped[column->position];
      types[field_name(stored_->column_name(id))] = view_->types().type_of(id);
      untyped.erase(untyped.begin() + column->position);
    }
    first = end;
  }
  return types;
}

std::vector<std::string> Measurement::tag_keys(std::span<const SensorId> sensors) const {
  const size_t most = view_->attribute_names().size();
  std::set<std::string> keys;
  for (auto sensor = sensors.begin(); sensor != sensors.end() && keys.size() < most; ++sensor) {
    for (Attribute& attribute : view_->attributes(*sensor)) keys.insert(std::move(attribute.name));
  }
  return {keys.begin(), keys.end()};
}

}  // namespace weft::influxql
