#include "store/local/summary/imported_summaries.hpp"

#include "store/model/buckets.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

using enum SummaryField;

/// One column's summary in one of a batch's rows.
struct Imported {
  std::string_view sensor;
  std::string_view column;
  Time time;
  uint32_t line;
  FieldValues fields;

  [[nodiscard]] const Value& operator[](SummaryField field) const { return fields[static_cast<size_t>(field)]; }
};

template <typename Visit>
void for_each_summary(const Batch& batch, const Batch::Row& row, Visit visit) {
  std::map<std::string_view, FieldValues> by_column;
  const std::span<const Field> cells = batch.fields(batch.layouts()[row.layout]);
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    const std::string_view name = batch.name_text(batch.columns()[cells[cell].column()]);
    const std::optional<NamedField> named = parse_field_column_name(name);
    if (!named)
      fail(Fault::Invalid, "line {}: {} is not a summary's field, such as v.count", row.line, in_quotes(name));
    by_column[named->column][static_cast<size_t>(named->field)] = batch.value(row, cell);
  }
  for (const auto& [column, fields] : by_column)
    visit(Imported{batch.name_text(batch.sensors()[row.sensor]), column, row.time, row.line, fields});
}

bool has_right_type(SummaryField field, const Value& value) {
  switch (field) {
    case First:
    case Last:
    case SecondLast:
      return true;
    case Min:
    case Max:
    case Level:
      return value.is_number();
    case Sum:
    case HugeSum:
    case Spread:
    case HeldMean:
    case Increase:
      return value.type == ValueType::Float;
    case SumRest:
    case SpreadRest:
    case HeldMeanRest:
    case IncreaseRest:
      return value.type == ValueType::Uint;
    default:
      return value.type == ValueType::Int;
  }
}

/// `rest` is how much of its period follows its time.
bool is_well_made(const Imported& summary, uint64_t rest) {
  constexpr uint64_t kMostCells = uint64_t{1} << 48U;
  const auto has = [&](SummaryField field) { return !summary[field].is_null(); };
  const auto number = [&](SummaryField field) { return summary[field].bits; };
  const bool has_numbers = number(Texts) < number(Count);
  return std::ranges::all_of(
             all_summary_fields(),
             [&](SummaryField field) { return !has(field) || has_right_type(field, summary[field]); }) &&
         number(Count) - 1 < kMostCells && number(Texts) <= number(Count) &&
         number(Integers) <= number(Count) - number(Texts) && has(Min) == has_numbers && has(Max) == has_numbers &&
         !std::is_gt(compare(summary[Min], summary[Max])) && has(First) && has(Last) && number(LastTime) <= rest &&
         number(FirstTime) <= number(LastTime) &&
         std::max(number(LastGap), number(Unheld)) <= number(LastTime) - number(FirstTime) &&
         has(SecondLast) == (number(LastGap) != 0) && has(Sum) == has(SumRest) && has(Increase) == has(IncreaseRest);
}

}  // namespace

TimeRange check_imported_summaries(const Batch& batch, const TableSettings& settings, Time now) {
  const TableName& name = batch.tables()[0];
  if (std::ranges::any_of(batch.tables(), [&](const TableName& other) { return other != name; }))
    fail(Fault::Invalid, "send the summaries of one table at a time");
  if (!settings.summary)
    fail(Fault::Invalid, "table {} keeps no summaries; give it the setting \"summary\" first", in_quotes(name.table));
  const Buckets periods = Buckets::of_width(settings.summary->every);
  TimeRange times = TimeRange::none();
  for (const Batch::Row& row : batch.rows()) {
    const TimeRange period = periods.of(row.time);
    if (period.last > now) fail(Fault::Invalid, "line {}: a summary cannot end in the future", row.line);
    times.extend(period);
    for_each_summary(batch, row, [&](const Imported& summary) {
      if (is_well_made(summary, period.last - row.time)) return;
      fail(Fault::Invalid, "line {}: the summary of {} is damaged, or is wider than the table's summaries of {}",
           row.line, in_quotes(summary.column), format_duration(settings.summary->every));
    });
  }
  return times;
}

std::map<std::string_view, std::set<std::string_view>> summarized_names(const Batch& batch) {
  std::map<std::string_view, std::set<std::string_view>> names;
  for (const Batch::Row& row : batch.rows())
    for_each_summary(batch, row, [&](const Imported& summary) { names[summary.sensor].insert(summary.column); });
  return names;
}

void write_imported_summaries(const Batch& batch, const TableView& stored, const TableCatalog& names,
                              const SummaryBlocks::Write& write) {
  Selection selection{.times = TimeRange::none()};
  ColumnSet columns;
  for (const auto& [sensor, own] : summarized_names(batch)) {
    selection.sensors.push_back(*names.sensors().find(sensor));
    for (const std::string_view column : own) columns.add(field_id(*names.columns().find(column), Count));
  }
  selection.columns = columns.list();
  for (const Batch::Row& row : batch.rows()) selection.times.extend({row.time, row.time});

  using Key = std::tuple<SensorId, ColumnId, Time>;
  const auto key_of = [&](const Imported& summary) {
    return Key{*names.sensors().find(summary.sensor), *names.columns().find(summary.column), summary.time};
  };
  std::set<Key> lacking;
  for (const Batch::Row& row : batch.rows())
    for_each_summary(batch, row, [&](const Imported& summary) { lacking.insert(key_of(summary)); });
  for (const auto scan = stored.scan({.selection = selection, .any_order = true}); const auto step = scan->next();) {
    const Chunk& chunk = step->chunk;
    for (const Column& counts : chunk.columns) {
      const ColumnId column = column_of_field(selection.columns[counts.position]);
      for (const uint32_t row : counts.rows)
        lacking.erase({selection.sensors[chunk.sensors[row]], column, chunk.times[row]});
    }
  }

  std::vector<Batch::Row> rows(batch.rows().begin(), batch.rows().end());
  std::ranges::sort(rows, {}, [&](const Batch::Row& row) {
    return std::tuple(batch.name_text(batch.sensors()[row.sensor]), row.time, row.line);
  });
  SummaryBlocks blocks(write);
  for (const Batch::Row& row : rows) {
    for_each_summary(batch, row, [&](const Imported& summary) {
      const auto [sensor, column, time] = key_of(summary);
      if (lacking.erase({sensor, column, time}) != 0) blocks.add(sensor, column, time, summary.fields);
    });
    blocks.write_if_full(false);
  }
  blocks.write();
}

}  // namespace weft
