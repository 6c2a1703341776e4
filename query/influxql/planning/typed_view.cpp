#include "query/influxql/planning/typed_view.hpp"

#include <algorithm>
#include <map>

#include "query/pipeline/place_in.hpp"
#include "query/pipeline/source.hpp"

namespace weft::influxql {
namespace {

/// What a field of `kind` makes of a cell: Null if it leaves it out.
ValueType type_as(FieldKind kind, ValueType type) {
  if (kind == FieldKind::Number && type == ValueType::Bool) return ValueType::Int;
  return kind_of(type) == kind ? type : ValueType::Null;
}

/// Leaves the cells that a field of `kind` gives. Returns the rows of the others.
std::vector<uint32_t> keep_kind(Column& column, FieldKind kind) {
  std::vector<uint32_t> dropped;
  if (kind_of(column.uniform_type()) == kind) return dropped;
  size_t kept = 0;
  for (size_t cell = 0; cell < column.size(); ++cell) {
    const ValueType type = type_as(kind, column.types[cell]);
    if (type == ValueType::Null) {
      dropped.push_back(column.rows[cell]);
      continue;
    }
    column.rows[kept] = column.rows[cell];
    column.types[kept] = type;
    column.bits[kept++] = column.bits[cell];
  }
  column.resize(kept);
  return dropped;
}

}  // namespace

/// One selection: what to ask the stored table for, and how to make the selected columns of what that gives.
class TypedView::Reading {
 public:
  /// By a column's place in the selection, the places of the sensors that lost a cell of it, ascending.
  using Losses = std::map<uint32_t, std::vector<uint32_t>>;

  Reading(const TypedView& view, const Selection& selection)
      : view_(view), ids_(selection.columns), stored_(selection) {
    if (std::ranges::all_of(ids_, is_stored)) return;
    stored_.columns.clear();
    for (const ColumnId id : ids_) places_.push_back(place_in(stored_.columns, view.stored_id(id)));
  }

  [[nodiscard]] const Selection& stored() const { return stored_; }
  [[nodiscard]] bool has_extras() const { return !places_.empty(); }
  [[nodiscard]] uint32_t stored_place(uint32_t place) const { return has_extras() ? places_[place] : place; }

  Losses retype(Chunk& chunk) const {
    view_.types_.learn(chunk, stored_);
    if (has_extras()) chunk.columns = selected_columns(chunk);
    Losses losses;
    for (Column& column : chunk.columns) {
      for (const uint32_t row : keep_kind(column, kind_at(column.position))) {
        std::vector<uint32_t>& sensors = losses[column.position];
        if (sensors.empty() || sensors.back() != chunk.sensors[row]) sensors.push_back(chunk.sensors[row]);
      }
    }
    if (!losses.empty()) chunk.drop_empty_rows();
    return losses;
  }

 private:
  [[nodiscard]] FieldKind kind_at(uint32_t place) const {
    return is_stored(ids_[place]) ? kind_of(view_.types_.type_of(ids_[place])) : view_.extra(ids_[place]).kind;
  }

  [[nodiscard]] std::vector<Column> selected_columns(const Chunk& chunk) const {
    std::vector<Column> columns;
    for (uint32_t place = 0; place < places_.size(); ++place) {
      if (const Column* column = chunk.find(places_[place])) columns.emplace_back(*column).position = place;
    }
    return columns;
  }

  const TypedView& view_;
  std::vector<ColumnId> ids_;
  Selection stored_;
  std::vector<uint32_t> places_;  ///< Of each column in `stored_`, if any is an extra.
};

class TypedView::TypedScan final : public Scan {
 public:
  TypedScan(std::shared_ptr<const TypedView> view, ScanRequest request)
      : view_(std::move(view)), reading_(*view_, request.selection) {
    request.selection.columns = reading_.stored().columns;
    for (Filter& filter : request.filters) filter.column = reading_.stored_place(filter.column);
    if (reading_.has_extras() || !request.filters.empty()) request.buckets = nullptr;
    scan_ = view_->inner().scan(std::move(request));
  }

  std::optional<ScanStep> next() override {
    while (std::optional<ScanStep> step = scan_->next()) {
      reading_.retype(step->chunk);
      for (Summary& summary : step->summaries) view_->retype(reading_.stored(), summary.column, summary.totals);
      std::erase_if(step->summaries, [](const Summary& summary) { return summary.totals.count == 0; });
      if (!step->chunk.empty() || !step->summaries.empty()) return step;
    }
    return std::nullopt;
  }

  [[nodiscard]] ScanCost cost() const override { return scan_->cost(); }

 private:
  std::shared_ptr<const TypedView> view_;
  Reading reading_;
  std::unique_ptr<Scan> scan_;
};

TypedView::TypedView(std::shared_ptr<const TableView> stored, std::vector<TypedColumn> extras, Resources resources)
    : ForwardingView(stored),
      extras_(std::move(extras)),
      resources_(std::move(resources)),
      types_(std::move(stored), resources_.stop) {
  if (inner().summaries() == nullptr) return;
  summaries_.emplace(*inner().summaries(),
                     [this](const Selection& selection, SeriesSummary& summary) { return retype(selection, summary); });
}

ColumnId TypedView::id_of(TypedColumn column) const {
  return static_cast<ColumnId>(kFirstDerivedColumn + (std::ranges::find(extras_, column) - extras_.begin()));
}

std::vector<ColumnId> TypedView::columns_of(std::span<const SensorId> sensors) const {
  std::vector<ColumnId> ids = inner().columns_of(sensors);
  for (const TypedColumn& extra : extras_) {
    if (std::ranges::binary_search(ids, extra.stored)) ids.push_back(id_of(extra));
  }
  return ids;
}

std::unique_ptr<Scan> TypedView::scan(ScanRequest request) const {
  return std::make_unique<TypedScan>(shared_from_this(), std::move(request));
}

FieldKind TypedView::settled_kind(const Selection& selection, uint32_t place) const {
  types_.settle({&selection.columns[place], 1}, selection);
  return kind_of(types_.type_of(selection.columns[place]));
}

bool TypedView::retype(const Selection& selection, uint32_t place, Totals& totals) const {
  if (totals.numbers != 0 || settled_kind(selection, place) != FieldKind::Text) totals.count = totals.numbers;
  return totals.count != 0;
}

bool TypedView::retype(const Selection& selection, SeriesSummary& summary) const {
  for (KeptCell* end : {&summary.first, &summary.last}) {
    const Value value = end->value();
    if (value.is_null() || kind_of(value.type) == FieldKind::Number) continue;
    const ValueType type = type_as(settled_kind(selection, summary.column), value.type);
    if (type != value.type) end->keep(end->time(), {type, value.bits});
  }
  return retype(selection, summary.column, summary.totals);
}

Chunk TypedView::edge(const EdgeRequest& request) const {
  const Reading reading(*this, request.selection);
  Chunk nearest = inner().edge({reading.stored(), request.end, request.versions, request.stop, request.needs_text});
  const Reading::Losses losses = reading.retype(nearest);
  if (losses.empty()) return nearest;
  std::vector<Chunk> parts;
  parts.push_back(std::move(nearest));
  for (const auto& [column, sensors] : losses) parts.push_back(search(request, column, sensors));
  return merge_chunks(std::move(parts));
}

Chunk TypedView::search(const EdgeRequest& request, uint32_t column, const std::vector<uint32_t>& sensors) const {
  const Selection& all = request.selection;
  Source source(shared_from_this(), {.selection = {all.sensors, {all.columns[column]}, all.times}, .shown_columns = 1},
                resources_);
  Chunk found = source.search(sensors, all.times, request.end, request.versions);
  for (Column& cells : found.columns) cells.position = column;
  return found;
}

}  // namespace weft::influxql
