#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "store/model/chunk.hpp"
#include "store/model/ids.hpp"
#include "store/model/series_summary.hpp"

// Summaries are stored in ordinary blocks: a row for each sensor and period, timed by the period's start, and a cell
// for each field of each column's summary. docs/formats.md says what the fields hold.

namespace weft {

/// The numbers are stored on disk. A field that ends in `Rest` follows the float that it adds digits to.
enum class SummaryField : uint8_t {
  Count,
  Texts,
  Integers,
  Min,
  Max,
  Sum,
  SumRest,
  HugeSum,
  IntegerSum,
  IntegerSumHigh,
  FirstTime,
  First,
  LastTime,
  Last,
  LastGap,
  SecondLast,
  Spread,
  SpreadRest,
  HeldMean,
  HeldMeanRest,
  Unheld,
  Increase,
  IncreaseRest,
  IncreaseIsWhole,
  Level,
};

inline constexpr auto kSummaryFieldNames = std::to_array<std::string_view>({"count",         "texts",
                                                                            "integers",      "min",
                                                                            "max",           "sum",
                                                                            "sum_rest",      "huge_sum",
                                                                            "integer_sum",   "integer_sum_high",
                                                                            "first_time",    "first",
                                                                            "last_time",     "last",
                                                                            "last_gap",      "second_last",
                                                                            "spread",        "spread_rest",
                                                                            "held_mean",     "held_mean_rest",
                                                                            "unheld",        "increase",
                                                                            "increase_rest", "increase_is_whole",
                                                                            "level"});
inline constexpr size_t kSummaryFields = kSummaryFieldNames.size();
/// Leaves room for more fields.
inline constexpr uint32_t kFieldIdsPerColumn = 32;

using SummaryFields = std::vector<SummaryField>;

/// These two are ascending.
SummaryFields all_summary_fields();
SummaryFields fields_for(SummaryParts parts);
/// A quick summary that has this field has all of `parts`.
SummaryField rarest_field_for(SummaryParts parts);

/// The id under which a field of a column's summaries is stored, and back.
inline ColumnId field_id(ColumnId column, SummaryField field) {
  return ColumnId{number_of(column) * kFieldIdsPerColumn + static_cast<uint32_t>(field)};
}
inline ColumnId column_of_field(ColumnId id) { return ColumnId{number_of(id) / kFieldIdsPerColumn}; }
inline SummaryField field_of(ColumnId id) { return static_cast<SummaryField>(number_of(id) % kFieldIdsPerColumn); }
/// Each of `fields` of the first column, then of the second, and so on.
std::vector<ColumnId> field_ids(std::span<const ColumnId> columns, const SummaryFields& fields);

/// The name of a field's column in `SummaryView::as_table`, such as `celsius.count`, and back.
std::string field_column_name(std::string_view column, SummaryField field);
struct NamedField {
  std::string_view column;
  SummaryField field;
};
std::optional<NamedField> parse_field_column_name(std::string_view name);

/// By field. Null for those that a summary does without.
using FieldValues = std::array<Value, kSummaryFields>;

/// `level` may be null. The result's text lives as long as the summary.
FieldValues encode_summary(const SeriesSummary& summary, Time row_time, SummaryParts parts, const Value& level);

/// Reads the summaries of one column from a chunk of rows, going forwards.
class SummaryDecoder {
 public:
  /// `columns` are those of the chunk that are this column's fields, at their positions in `field_ids(..., fields)`.
  SummaryDecoder(const Chunk& rows, std::span<const Column> columns, const SummaryFields& fields);

  /// Null if no row has the field.
  [[nodiscard]] const Column* column(SummaryField field) const { return cursor(field).column; }
  /// Null if the row lacks it.
  Value value(SummaryField field, uint32_t row);
  /// One of the cells that a row's summary ends with: `First`, `SecondLast` or `Last`.
  KeptCell end(SummaryField field, uint32_t row);
  /// Puts together `parts` of the summaries in some of one sensor's rows, of which there is at least one.
  void merge(std::span<const uint32_t> rows, SummaryParts parts, Duration longest_hold, SeriesSummary& merged);

 private:
  struct Cursor {
    const Column* column = nullptr;
    ValueType type = ValueType::Null;  ///< Of all its cells, if they have one.
    size_t cell = 0;
  };
  /// One field's cells in some rows.
  struct Cells {
    const Column* column = nullptr;
    size_t first = 0;
    size_t end = 0;

    [[nodiscard]] std::span<const uint64_t> bits() const {
      return first == end ? std::span<const uint64_t>() : std::span(column->bits).subspan(first, end - first);
    }
  };

  [[nodiscard]] const Cursor& cursor(SummaryField field) const { return cursors_[static_cast<size_t>(field)]; }
  Cells cells(SummaryField field, std::span<const uint32_t> rows);
  Totals totals_of(SummaryField field, std::span<const uint32_t> rows);
  Int128 sum_of(SummaryField field, std::span<const uint32_t> rows);
  double sum_of_rests(SummaryField field, std::span<const uint32_t> rows);
  long double precise(SummaryField field, uint32_t row);
  void merge_totals(std::span<const uint32_t> rows, Totals& totals);
  void add_deviation(uint32_t row, Deviation& deviation);
  void add_area(std::span<const uint32_t> rows, Duration longest_hold, HeldArea& area);

  const Chunk& rows_;
  std::array<Cursor, kSummaryFields> cursors_;
};

/// Calls `visit(column, decoder)` for each column that has summaries in `rows`, with its place among the columns.
template <typename Visit>
void for_each_summarized_column(const Chunk& rows, const SummaryFields& fields, Visit visit) {
  const auto place_of = [&](const Column& column) { return static_cast<uint32_t>(column.position / fields.size()); };
  for (auto first = rows.columns.begin(), end = first; first != rows.columns.end(); first = end) {
    while (end != rows.columns.end() && place_of(*end) == place_of(*first)) ++end;
    SummaryDecoder decoder(rows, {first, end}, fields);
    if (decoder.column(SummaryField::Count) != nullptr) visit(place_of(*first), decoder);
  }
}

}  // namespace weft
