#pragma once

#include <memory>
#include <vector>

#include "query/influxql/planning/field_types.hpp"
#include "query/pipeline/resources.hpp"
#include "store/edited_summaries.hpp"
#include "store/forwarding_view.hpp"

namespace weft::influxql {

/// The cells of one kind in a stored column, as `FIELD::string` asks for them.
struct TypedColumn {
  ColumnId stored;
  FieldKind kind;

  bool operator==(const TypedColumn&) const = default;
};

/// A table in which each column has one type, as InfluxDB's clients assume. A column that holds numbers gives only
/// those, with its bools as 0 and 1; one that holds bools leaves out its text. Unlike other views, for one thread.
class TypedView final : public ForwardingView, public std::enable_shared_from_this<TypedView> {
 public:
  /// `extras` become further columns, after the table's own.
  TypedView(std::shared_ptr<const TableView> stored, std::vector<TypedColumn> extras, Resources resources);

  /// `column` is one of the extras.
  [[nodiscard]] ColumnId id_of(TypedColumn column) const;
  [[nodiscard]] FieldTypes& types() const { return types_; }

  [[nodiscard]] std::string_view column_name(ColumnId id) const override { return inner().column_name(stored_id(id)); }
  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override;
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override;
  [[nodiscard]] const SummaryView* summaries() const override { return summaries_ ? &*summaries_ : nullptr; }

 private:
  class Reading;
  class TypedScan;

  [[nodiscard]] const TypedColumn& extra(ColumnId id) const { return extras_[number_of(id) - kFirstDerivedColumn]; }
  [[nodiscard]] ColumnId stored_id(ColumnId id) const { return is_stored(id) ? id : extra(id).stored; }
  /// The edge of one column for some sensors, which are places in `request`'s selection, found by a scan.
  [[nodiscard]] Chunk search(const EdgeRequest& request, uint32_t column, const std::vector<uint32_t>& sensors) const;
  [[nodiscard]] FieldKind settled_kind(const Selection& selection, uint32_t place) const;
  /// These take no extras, and return false if no cell is left.
  bool retype(const Selection& selection, uint32_t place, Totals& totals) const;
  bool retype(const Selection& selection, SeriesSummary& summary) const;

  std::vector<TypedColumn> extras_;
  Resources resources_;
  mutable FieldTypes types_;
  std::optional<EditedSummaries> summaries_;
};

}  // namespace weft::influxql
