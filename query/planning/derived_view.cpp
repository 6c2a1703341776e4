#include "query/planning/derived_view.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "query/pipeline/first_rows.hpp"
#include "query/pipeline/source.hpp"
#include "query/planning/derivation.hpp"
#include "store/forwarding_view.hpp"

namespace weft {
namespace {

/// How one scan makes the selected columns from stored ones.
struct Recipe {
  std::vector<ColumnId> stored;
  /// In the order in which to work them out. Their positions follow those of `stored`, and they read those positions.
  std::vector<Formula> formulas;
  /// By position, the place in the selection; `kNoPosition` for a column that is only an operand.
  std::vector<uint32_t> places;
};

class DerivedScan final : public Scan {
 public:
  DerivedScan(const TableView& stored, Recipe recipe, ScanRequest request, const Resources& resources)
      : recipe_(std::move(recipe)),
        order_(request.any_order ? KeyOrder::BySensor : request.order),
        descending_(request.descending),
        stop_(request.stop),
        most_rows_(rows_with_room_for(recipe_.formulas.size(), resources.stage_bytes())),
        room_(*resources.memory) {
    request.selection.columns = recipe_.stored;
    request.may_split_rows = false;
    request.buckets = nullptr;
    for (Filter& filter : request.filters) {
      filter.column = std::ranges::find(recipe_.places, filter.column) - recipe_.places.begin();
    }
    std::erase_if(request.filters, [&](const Filter& filter) { return filter.column >= recipe_.stored.size(); });
    if (!recipe_.stored.empty()) scan_ = stored.scan(std::move(request));
  }

  std::optional<ScanStep> next() override {
    while (!unread_.empty() || read_more()) {
      Chunk chunk = take_first_rows(unread_, most_rows_, order_, descending_);
      derive(chunk);
      if (!chunk.empty()) return ScanStep{std::move(chunk), {}};
    }
    return std::nullopt;
  }

  [[nodiscard]] ScanCost cost() const override { return scan_ ? scan_->cost() : ScanCost{}; }

 private:
  bool read_more() {
    std::optional<ScanStep> step = scan_ ? scan_->next() : std::nullopt;
    if (step) unread_ = std::move(step->chunk);
    return step.has_value();
  }

  void derive(Chunk& chunk) {
    size_t bytes = unread_.size_bytes();
    for (size_t each = 0; each < recipe_.formulas.size(); ++each) {
      Column column = recipe_.formulas[each].evaluate(chunk, stop_);
      column.position = recipe_.stored.size() + each;
      bytes += column.size() * (sizeof(uint32_t) + sizeof(ValueType) + sizeof(uint64_t));
      room_.resize(std::max(bytes, room_.bytes()), "derive fewer columns");
      if (column.size() != 0) chunk.columns.push_back(std::move(column));
    }
    for (Column& column : chunk.columns) column.position = recipe_.places[column.position];
    std::erase_if(chunk.columns, [](const Column& column) { return column.position == kNoPosition; });
    std::ranges::sort(chunk.columns, {}, &Column::position);
    chunk.drop_empty_rows();
  }

  Recipe recipe_;
  KeyOrder order_;
  bool descending_;
  std::stop_token stop_;
  size_t most_rows_;
  Reservation room_;
  std::unique_ptr<Scan> scan_;
  Chunk unread_;  ///< Of the stored table's last step.
};

class DerivedView final : public ForwardingView, public std::enable_shared_from_this<DerivedView> {
 public:
  DerivedView(std::shared_ptr<const TableView> stored, std::shared_ptr<const Derivations> derivations,
              Resources resources)
      : ForwardingView(std::move(stored)), derivations_(std::move(derivations)), resources_(std::move(resources)) {
    for (size_t place = 0; place < derivations_->stored_count(); ++place) {
      ids_.push_back(inner().find_column(derivations_->names[place]));
    }
    for (uint32_t each = 0; each < derivations_->formulas.size(); ++each) {
      ids_.emplace_back(ColumnId{kFirstDerivedColumn + each});
    }
    add_derived(needing_nothing_);
  }

  [[nodiscard]] std::string_view column_name(ColumnId column) const override {
    return is_derived(column) ? derivations_->names[place_of(column)] : inner().column_name(column);
  }

  [[nodiscard]] std::optional<ColumnId> find_column(std::string_view name) const override {
    const auto found = std::ranges::find(derivations_->names, name);
    return found == derivations_->names.end() ? inner().find_column(name) : ids_[found - derivations_->names.begin()];
  }

  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const override {
    std::vector<ColumnId> columns = inner().columns_of(sensors);
    if (!columns.empty()) add_derived(columns);
    return columns;
  }

  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override {
    if (std::ranges::none_of(request.selection.columns, is_derived)) return inner().scan(std::move(request));
    Recipe recipe = recipe_for(request.selection);
    return std::make_unique<DerivedScan>(inner(), std::move(recipe), std::move(request), resources_);
  }

  /// Stored columns are looked up as without derived ones, which also finds what only summaries hold.
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override {
    const std::vector<ColumnId>& columns = request.selection.columns;
    if (std::ranges::none_of(columns, is_derived)) return inner().edge(request);
    std::vector<Chunk> parts;
    for (const bool derived : {false, true}) {
      EdgeRequest part = request;
      part.selection.columns.clear();
      std::vector<uint32_t> places;
      for (uint32_t place = 0; place < columns.size(); ++place) {
        if (is_derived(columns[place]) != derived) continue;
        part.selection.columns.push_back(columns[place]);
        places.push_back(place);
      }
      if (places.empty()) continue;
      Chunk& found = parts.emplace_back(derived ? search_derived(part) : inner().edge(part));
      for (Column& column : found.columns) column.position = places[column.position];
    }
    return merge_chunks(std::move(parts));
  }

 private:
  /// The nearest operands may be of different readings, so it takes a search.
  [[nodiscard]] Chunk search_derived(const EdgeRequest& request) const {
    const Selection& selection = request.selection;
    Source source(shared_from_this(), {selection, static_cast<uint32_t>(selection.columns.size())}, resources_);
    return source.search(source.sensors_of(source.groups()), selection.times, request.end, request.versions);
  }

  [[nodiscard]] size_t place_of(ColumnId derived) const {
    return derivations_->stored_count() + (number_of(derived) - kFirstDerivedColumn);
  }
  [[nodiscard]] const Formula& formula_of(ColumnId derived) const {
    return derivations_->formulas[number_of(derived) - kFirstDerivedColumn];
  }
  [[nodiscard]] std::span<const std::optional<ColumnId>> derived_ids() const {
    return std::span(ids_).subspan(derivations_->stored_count());
  }

  /// Adds, to ascending stored columns, the derived ones that can have a value where they do.
  void add_derived(std::vector<ColumnId>& columns) const {
    const auto has = [&](uint32_t place) { return ids_[place] && std::ranges::binary_search(columns, *ids_[place]); };
    for (const std::optional<ColumnId>& derived : derived_ids()) {
      if (formula_of(*derived).may_have_value(has)) columns.push_back(*derived);
    }
  }

  /// The selected columns and all that they are made from, each with a position: stored ones first, by id.
  [[nodiscard]] std::map<ColumnId, uint32_t> positions_for(const Selection& selection) const {
    std::map<ColumnId, uint32_t> positions;
    for (const ColumnId column : selection.columns) positions[column];
    // One such as coalesce(x,0) has a value for every reading, whichever columns that has.
    if (std::ranges::any_of(needing_nothing_, [&](ColumnId column) { return positions.contains(column); })) {
      for (const ColumnId column : inner().columns_of(selection.sensors)) positions[column];
    }
    for (const std::optional<ColumnId>& derived : derived_ids() | std::views::reverse) {
      if (!positions.contains(*derived)) continue;
      for (const uint32_t place : formula_of(*derived).columns()) {
        if (ids_[place]) positions[*ids_[place]];
      }
    }
    uint32_t next = 0;
    for (auto& [column, position] : positions) position = next++;
    return positions;
  }

  [[nodiscard]] Recipe recipe_for(const Selection& selection) const {
    const std::map<ColumnId, uint32_t> positions = positions_for(selection);
    Recipe recipe{.places = std::vector<uint32_t>(positions.size(), kNoPosition)};
    for (const auto& [column, position] : positions) {
      if (!is_derived(column)) {
        recipe.stored.push_back(column);
        continue;
      }
      recipe.formulas.emplace_back(formula_of(column)).renumber([&](uint32_t place) {
        return ids_[place] ? positions.at(*ids_[place]) : kNoPosition;
      });
    }
    for (uint32_t place = 0; place < selection.columns.size(); ++place) {
      recipe.places[positions.at(selection.columns[place])] = place;
    }
    return recipe;
  }

  std::shared_ptr<const Derivations> derivations_;
  Resources resources_;
  std::vector<std::optional<ColumnId>> ids_;  ///< Of the derivations' names. This table may lack a stored one.
  std::vector<ColumnId> needing_nothing_;
};

}  // namespace

std::shared_ptr<const TableView> with_derived_columns(std::shared_ptr<const TableView> stored,
                                                      std::shared_ptr<const Derivations> derivations,
                                                      Resources resources) {
  return std::make_shared<DerivedView>(std::move(stored), std::move(derivations), std::move(resources));
}

}  // namespace weft
