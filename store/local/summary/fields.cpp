#include "store/local/summary/fields.hpp"

#include <cmath>

namespace weft {
namespace {

using enum SummaryField;

/// A rest counts in this share of its float's leading bit, which is 2^-62 of its last.
constexpr double kRestUnit = 0x1p-114;

SummaryField rest_of(SummaryField field) { return static_cast<SummaryField>(static_cast<uint8_t>(field) + 1); }

double leading_bit(uint64_t float_bits) { return std::bit_cast<double>(float_bits & 0x7FF0000000000000U); }

/// A rest is a short binary fraction, so reversed it is a small integer.
uint64_t reversed(uint64_t bits) {
  bits = (bits >> 1U & 0x5555555555555555U) | (bits & 0x5555555555555555U) << 1U;
  bits = (bits >> 2U & 0x3333333333333333U) | (bits & 0x3333333333333333U) << 2U;
  bits = (bits >> 4U & 0x0F0F0F0F0F0F0F0FU) | (bits & 0x0F0F0F0F0F0F0F0FU) << 4U;
  return __builtin_bswap64(bits);
}

double decode_rest(uint64_t float_bits, uint64_t rest) {
  return static_cast<double>(static_cast<int64_t>(reversed(rest))) * kRestUnit * leading_bit(float_bits);
}

struct Encoder {
  FieldValues values;

  void put(SummaryField field, const Value& value) { values[static_cast<size_t>(field)] = value; }

  void put_unless_zero(SummaryField field, int64_t number) {
    if (number != 0) put(field, Value::of_int(number));
  }

  /// `high` is the larger part of the number.
  void put_precisely(SummaryField field, double high, double low) {
    const Value rounded = Value::of_float(high + low);
    const double rest = (high - rounded.as_float()) + low;
    const double unit = leading_bit(rounded.bits);
    put(field, rounded);
    put(rest_of(field), Value::of_uint(unit == 0 ? 0 : reversed(static_cast<int64_t>(rest / unit / kRestUnit))));
  }

  void put_precisely(SummaryField field, long double number) {
    constexpr long double kMost = std::numeric_limits<double>::max();  // A cell cannot hold infinity.
    number = std::isnan(number) ? kMost : std::clamp(number, -kMost, kMost);
    put_precisely(field, static_cast<double>(number), static_cast<double>(number - static_cast<double>(number)));
  }

  void put_totals(const Totals& totals) {
    put_unless_zero(Integers, static_cast<int64_t>(totals.numbers - totals.floats));
    put(Min, totals.min);
    put(Max, totals.max);
    const auto is_smaller = [](double left, double right) { return std::abs(left) < std::abs(right); };
    const auto [smaller, larger] = std::minmax(totals.float_sum, totals.float_error, is_smaller);
    if (totals.floats != 0) put_precisely(Sum, larger, smaller);
    if (totals.huge_sum != 0) put(HugeSum, Value::of_float(totals.huge_sum));
    const auto low = static_cast<int64_t>(totals.integer_sum);
    if (totals.numbers != totals.floats) put(IntegerSum, Value::of_int(low));
    put_unless_zero(IntegerSumHigh, static_cast<int64_t>((totals.integer_sum - low) >> 64));
  }

  void put_ends(const SeriesSummary& summary, Time row_time) {
    put(FirstTime, Value::of_int(summary.first.time() - row_time));
    put(First, summary.first.value());
    put(LastTime, Value::of_int(summary.last.time() - row_time));
    put(Last, summary.last.value());
    if (summary.totals.count == 1) return;
    put(LastGap, Value::of_int(summary.last.time() - summary.second_last.time()));
    put(SecondLast, summary.second_last.value());
  }
};

/// The mean of the numbers less the `least` of them, without rounding away what large numbers differ by.
long double mean_above(const Value& least, const Totals& totals) {
  const long double base = least.to_long_double();
  if (totals.floats == 0)
    return static_cast<long double>(totals.integer_sum - static_cast<Int128>(base) * totals.numbers) / totals.numbers;
  const long double large = static_cast<long double>(totals.huge_sum) * Totals::kHugeUnit + totals.float_sum;
  return (large - base * totals.numbers + static_cast<long double>(totals.integer_sum) + totals.float_error) /
         totals.numbers;
}

}  // namespace

SummaryFields all_summary_fields() {
  SummaryFields fields;
  for (size_t field = 0; field < kSummaryFields; ++field) fields.push_back(static_cast<SummaryField>(field));
  return fields;
}

SummaryFields fields_for(SummaryParts parts) {
  SummaryFields fields;
  const auto add = [&](bool is_wanted, std::initializer_list<SummaryField> more) {
    if (is_wanted) std::ranges::copy(more, std::back_inserter(fields));
  };
  add(true, {Count, Texts});
  add(parts.totals || parts.deviation, {Integers, Min, Max, Sum, SumRest, HugeSum, IntegerSum, IntegerSumHigh});
  add(parts.ends || parts.area || parts.deviation, {FirstTime});
  add(parts.ends || parts.area, {First, LastTime, Last, LastGap, SecondLast});
  add(parts.deviation, {Spread, SpreadRest});
  add(parts.area, {HeldMean, HeldMeanRest, Unheld});
  add(parts.rise, {Increase, IncreaseRest, IncreaseIsWhole});
  return fields;
}

SummaryField rarest_field_for(SummaryParts parts) {
  if (parts.rise) return Increase;
  return parts.ends || parts.area || parts.deviation ? FirstTime : Count;
}

std::vector<ColumnId> field_ids(std::span<const ColumnId> columns, const SummaryFields& fields) {
  std::vector<ColumnId> ids;
  ids.reserve(columns.size() * fields.size());
  for (const ColumnId column : columns) {
    for (const SummaryField field : fields) ids.push_back(field_id(column, field));
  }
  return ids;
}

std::string field_column_name(std::string_view column, SummaryField field) {
  return std::string(column).append(".").append(kSummaryFieldNames[static_cast<size_t>(field)]);
}

std::optional<NamedField> parse_field_column_name(std::string_view name) {
  const size_t dot = name.rfind('.');
  const auto* const known = std::ranges::find(kSummaryFieldNames, name.substr(dot + 1));
  if (dot == std::string_view::npos || dot == 0 || known == kSummaryFieldNames.end()) return std::nullopt;
  return NamedField{name.substr(0, dot), static_cast<SummaryField>(known - kSummaryFieldNames.begin())};
}

FieldValues encode_summary(const SeriesSummary& summary, Time row_time, SummaryParts parts, const Value& level) {
  const Totals& totals = summary.totals;
  Encoder out;
  out.put(Count, Value::of_int(static_cast<int64_t>(totals.count)));
  out.put_unless_zero(Texts, static_cast<int64_t>(totals.count - totals.numbers));
  if (parts.totals) out.put_totals(totals);
  if (parts.ends) out.put_ends(summary, row_time);
  // Both are kept as means, which unlike sums cannot be too large for a float.
  if (parts.deviation && totals.numbers > 1)
    out.put_precisely(Spread, std::sqrt(summary.deviation.squares() / totals.numbers));
  if (const auto held = static_cast<Duration>(summary.area.duration); parts.area) {
    if (held != 0) out.put_precisely(HeldMean, summary.area.area.total() / held);
    out.put_unless_zero(Unheld, summary.last.time() - summary.first.time() - held);
  }
  if (parts.rise && totals.numbers != 0) {
    out.put_precisely(Increase, summary.rise.sum.total());
    out.put_unless_zero(IncreaseIsWhole, summary.rise.has_floats ? 0 : 1);
  }
  out.put(Level, level);
  return out.values;
}

SummaryDecoder::SummaryDecoder(const Chunk& rows, std::span<const Column> columns, const SummaryFields& fields)
    : rows_(rows) {
  for (const Column& column : columns) {
    if (column.size() == 0) continue;
    cursors_[static_cast<size_t>(fields[column.position % fields.size()])] = {&column, column.uniform_type()};
  }
}

/// It may be asked for the same rows again, or for some of them.
SummaryDecoder::Cells SummaryDecoder::cells(SummaryField field, std::span<const uint32_t> rows) {
  Cursor& at = cursors_[static_cast<size_t>(field)];
  if (at.column == nullptr) return {};
  const std::span<const uint32_t> own = at.column->rows;
  if (own.size() == rows_.size()) return {at.column, rows.front(), rows.back() + 1};
  while (at.cell > 0 && own[at.cell - 1] >= rows.front()) --at.cell;
  at.cell = end_of_rows(own, at.cell, rows.front());
  return {at.column, at.cell, end_of_rows(own, at.cell, rows.back() + 1)};
}

Value SummaryDecoder::value(SummaryField field, uint32_t row) {
  const Cells found = cells(field, {&row, 1});
  return found.first == found.end ? Value{} : found.column->value(found.first);
}

KeptCell SummaryDecoder::end(SummaryField field, uint32_t row) {
  Time time = shifted(rows_.times[row], value(field == First ? FirstTime : LastTime, row).as_int());
  if (field == SecondLast) time = shifted(time, -value(LastGap, row).as_int());
  KeptCell cell;
  cell.keep(time, value(field, row));
  return cell;
}

Totals SummaryDecoder::totals_of(SummaryField field, std::span<const uint32_t> rows) {
  const Cells found = cells(field, rows);
  Totals totals;
  if (cursor(field).type != ValueType::Null) {
    totals.add(cursor(field).type, found.bits());
    return totals;
  }
  for (size_t cell = found.first; cell < found.end; ++cell)
    totals.add(found.column->types[cell], {&found.column->bits[cell], 1});
  return totals;
}

Int128 SummaryDecoder::sum_of(SummaryField field, std::span<const uint32_t> rows) {
  Int128 sum = 0;
  for (const uint64_t bits : cells(field, rows).bits()) sum += static_cast<int64_t>(bits);
  return sum;
}

double SummaryDecoder::sum_of_rests(SummaryField field, std::span<const uint32_t> rows) {
  const std::span<const uint64_t> floats = cells(field, rows).bits();
  const std::span<const uint64_t> rests = cells(rest_of(field), rows).bits();
  double sum = 0;
  for (size_t cell = 0; cell < std::min(floats.size(), rests.size()); ++cell)
    sum += decode_rest(floats[cell], rests[cell]);
  return sum;
}

long double SummaryDecoder::precise(SummaryField field, uint32_t row) {
  return static_cast<long double>(value(field, row).as_float()) + sum_of_rests(field, {&row, 1});
}

void SummaryDecoder::merge_totals(std::span<const uint32_t> rows, Totals& totals) {
  const Totals sums = totals_of(Sum, rows);
  totals.floats = totals.numbers - static_cast<uint64_t>(sum_of(Integers, rows));
  totals.integer_sum = sum_of(IntegerSum, rows) + (sum_of(IntegerSumHigh, rows) << 64);
  totals.float_sum = sums.float_sum;
  totals.float_error = sums.float_error + sum_of_rests(Sum, rows);
  totals.huge_sum = sums.huge_sum;
  for (const uint64_t bits : cells(HugeSum, rows).bits()) totals.huge_sum += std::bit_cast<double>(bits);
}

void SummaryDecoder::add_deviation(uint32_t row, Deviation& deviation) {
  Totals own{.numbers = value(Count, row).bits - value(Texts, row).bits};
  if (own.numbers == 0) return;
  merge_totals({&row, 1}, own);
  const Value least = value(Min, row);
  const long double spread = precise(Spread, row);
  deviation.add(own.numbers, least.to_long_double(), least == value(Max, row) ? 0 : mean_above(least, own),
                spread * spread * own.numbers);
}

void SummaryDecoder::add_area(std::span<const uint32_t> rows, Duration longest_hold, HeldArea& area) {
  Value held;
  Time since = 0;
  for (const uint32_t row : rows) {
    const Time first = shifted(rows_.times[row], value(FirstTime, row).as_int());
    const uint64_t gap = std::min<uint64_t>(static_cast<uint64_t>(first) - since, longest_hold);
    if (held.is_number()) area.hold(held, gap);
    if (held.type == ValueType::String) area.text_duration += gap;
    since = shifted(rows_.times[row], value(LastTime, row).as_int());
    held = value(Last, row);
    const uint64_t unheld = value(Unheld, row).bits;
    area.hold(Value::of_float(value(HeldMean, row).as_float()), since - first - unheld);
    area.area.add(Value::of_float(sum_of_rests(HeldMean, {&row, 1})), since - first - unheld);
    area.text_duration += unheld;
  }
}

void SummaryDecoder::merge(std::span<const uint32_t> rows, SummaryParts parts, Duration longest_hold,
                           SeriesSummary& merged) {
  Totals& totals = merged.totals;
  totals.count = static_cast<uint64_t>(sum_of(Count, rows));
  totals.numbers = totals.count - static_cast<uint64_t>(sum_of(Texts, rows));
  if (parts.totals) {
    merge_totals(rows, totals);
    totals.min = totals_of(Min, rows).min;
    totals.max = totals_of(Max, rows).max;
  }
  if (parts.ends || parts.area) {
    merged.first = end(First, rows.front());
    merged.second_last = end(SecondLast, rows.back());
    merged.last = end(Last, rows.back());
    if (merged.second_last.value().is_null() && rows.size() > 1) merged.second_last = end(Last, rows[rows.size() - 2]);
  }
  if (parts.deviation) {
    merged.deviation = {};
    for (const uint32_t row : rows) add_deviation(row, merged.deviation);
  }
  if (parts.area) add_area(rows, longest_hold, merged.area = {});
  if (parts.rise) {
    const std::span<const uint64_t> rises = cells(Increase, rows).bits();
    merged.rise = {.has_numbers = !rises.empty(),
                   .has_floats = std::cmp_less(static_cast<size_t>(sum_of(IncreaseIsWhole, rows)), rises.size())};
    for (const uint64_t bits : rises) merged.rise.sum.add(std::bit_cast<double>(bits));
    merged.rise.sum.add(sum_of_rests(Increase, rows));
  }
}

}  // namespace weft
