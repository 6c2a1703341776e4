#include "store/local/scan/summary_table.hpp"

#include "store/forwarding_view.hpp"

namespace weft {
namespace {

/// Gives the fields of one column at a time, so that a line of an export is short and holds whole summaries.
class ColumnByColumn final : public Scan {
 public:
  ColumnByColumn(std::unique_ptr<Scan> rows, std::vector<ColumnId> ids)
      : rows_(std::move(rows)), ids_(std::move(ids)) {}

  std::optional<ScanStep> next() override {
    if (left_.columns.empty()) {
      std::optional<ScanStep> step = rows_->next();
      if (!step) return std::nullopt;
      left_ = std::move(step->chunk);
    }
    const auto column_of = [&](const Column& cells) { return column_of_field(ids_[cells.position]); };
    const ColumnId first = column_of(left_.columns.front());
    const auto own =
        std::ranges::stable_partition(left_.columns, [&](const Column& cells) { return column_of(cells) != first; });
    Chunk chunk{left_.sensors, left_.times, {std::move_iterator(own.begin()), std::move_iterator(own.end())}};
    left_.columns.erase(own.begin(), own.end());
    chunk.drop_empty_rows();
    return ScanStep{std::move(chunk), {}};
  }

  [[nodiscard]] ScanCost cost() const override { return rows_->cost(); }

 private:
  std::unique_ptr<Scan> rows_;
  std::vector<ColumnId> ids_;
  Chunk left_;
};

class SummaryTable final : public ForwardingView {
 public:
  SummaryTable(const CatalogView& view, const LocalSummaries& summaries)
      : ForwardingView({std::shared_ptr<void>(), &view}), summaries_(summaries) {}

  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const override {
    return field_ids(inner().columns_of(sensors), all_summary_fields());
  }

  [[nodiscard]] std::string_view column_name(ColumnId id) const override {
    const std::lock_guard guard(mutex_);
    std::string& name = names_[id];
    if (name.empty()) name = field_column_name(inner().column_name(column_of_field(id)), field_of(id));
    return name;
  }

  [[nodiscard]] std::optional<ColumnId> find_column(std::string_view name) const override {
    const std::optional<NamedField> named = parse_field_column_name(name);
    const std::optional<ColumnId> column = named ? inner().find_column(named->column) : std::nullopt;
    return column ? std::optional(field_id(*column, named->field)) : std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override {
    if (!std::exchange(request.may_split_rows, false)) return summaries_.scan_lasting(std::move(request));
    std::vector<ColumnId> ids = request.selection.columns;
    return std::make_unique<ColumnByColumn>(summaries_.scan_lasting(std::move(request)), std::move(ids));
  }

  [[nodiscard]] Chunk edge(const EdgeRequest& /*request*/) const override {
    fail(Fault::Invalid, "stored summaries can only be listed");
  }

  [[nodiscard]] const SummaryView* summaries() const override { return nullptr; }

 private:
  const LocalSummaries& summaries_;
  mutable std::mutex mutex_;
  mutable std::map<ColumnId, std::string> names_;
};

}  // namespace

std::unique_ptr<TableView> summary_table(const CatalogView& view, const LocalSummaries& summaries) {
  return std::make_unique<SummaryTable>(view, summaries);
}

}  // namespace weft
