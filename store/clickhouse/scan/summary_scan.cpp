#include "store/clickhouse/scan/summary_scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace weft::clickhouse {
namespace {

constexpr size_t kStepSummaries = 4096;
/// Up to here it is quicker to go through a range's buckets than to ask where its cells are.
constexpr size_t kFewBuckets = 4096;
constexpr size_t kMostBuckets = 1'000'000;
constexpr size_t kMostRuns = 256;
constexpr uint64_t kSignBit = uint64_t{1} << 63U;

// Sums come out as in the embedded store, whatever the order of adding. A float is split into its first 24 bits and the
// rest, and only floats of like size are added together, so next to nothing is rounded away. Integers are moved into
// the unsigned range, and their halves summed apart, so nothing wraps.
constexpr std::string_view kFloatHead = "if(abs(num) < 1e38, toFloat64(toFloat32(num)), num)";
constexpr std::string_view kFloatSize = "toInt16(log2(abs(num) + 1e-300) / 20)";
constexpr std::string_view kUnsigned = "bitXor(bits, toUInt64(kind != 3) * 9223372036854775808)";
static_assert(static_cast<int>(ValueType::Uint) == 3);

constexpr std::string_view kEnds =
    ", argMin(num, time), argMin(bits, time), argMin(str, time)"
    ", max(time), argMax(num, time), argMax(bits, time), argMax(str, time)";
/// A variance from sums loses twice as many digits as the numbers are larger than their deviation.
constexpr long double kMostSizeToDeviation = 1e4;
/// Between these sizes integers are exact as floats, and squares fit 32-bit floats.
constexpr long double kLeastSquaredSize = 1e-15;
constexpr long double kMostSquaredSize = 0x1p53;

/// Consecutive buckets of one width.
struct Run {
  TimeRange times;
  Duration width;
};

std::optional<std::string> expression_for(TimeRange times, const Buckets& buckets, size_t most_buckets) {
  if (times.empty() || buckets.of(times.first).contains(times)) return "";
  if (Int128{times.last} - times.first >= kMaxTime) return std::nullopt;
  std::vector<Run> runs;
  for (Time start = times.first;; start = runs.back().times.last + 1) {
    const Time last = std::min(buckets.of(start).last, times.last);
    if (runs.empty() || runs.back().width != last - start + 1) runs.push_back({{start, last}, last - start + 1});
    runs.back().times.last = last;
    if (most_buckets-- == 0 || runs.size() > kMostRuns) return std::nullopt;
    if (last == times.last) break;
  }
  // Cells outside `times` were written after it was found, and each is given a bucket of its own.
  std::string choices = fmt::format("time < {}, time", time_literal(times.first));
  for (const Run& run : runs) {
    choices += fmt::format(", time <= {}, ", time_literal(run.times.last));
    choices += run.times.last - run.times.first < run.width
                   ? time_literal(run.times.first)
                   : fmt::format("time - (time - {}) % {}", time_literal(run.times.first), time_literal(run.width));
  }
  return fmt::format("multiIf({}, time)", choices);
}

Totals read_totals(Rows& rows, ValueType type) {
  Totals totals;
  totals.count = rows.fixed<uint64_t>();
  const auto [least_float, greatest_float, heads, rests, huge_sum] = rows.fixed<std::array<double, 5>>();
  const auto [least, greatest, lows, highs] = rows.fixed<std::array<uint64_t, 4>>();
  if (type == ValueType::String) return totals;
  totals.numbers = totals.count;
  if (type == ValueType::Float) {
    totals.floats = totals.count;
    totals.min = Value::of_float(least_float);
    totals.max = Value::of_float(greatest_float);
    if (totals.has_huge_floats()) {
      totals.huge_sum = huge_sum;
    } else {
      totals.float_sum = heads;
      totals.float_error = rests;
    }
  } else {
    const uint64_t sign = type == ValueType::Uint ? 0 : kSignBit;
    totals.min = {sign == 0 ? ValueType::Uint : ValueType::Int, least ^ sign, {}};
    totals.max = {totals.min.type, greatest ^ sign, {}};
    totals.integer_sum = (Int128{highs} << 32) + lows - Int128{sign} * totals.count;
  }
  return totals;
}

/// The sum of the squares, split like that of floats.
std::string sums_of_squares() {
  const std::string head = fmt::format("toFloat64(toFloat32({}))", kCellAsFloat);
  const std::string square_head = fmt::format("toFloat64(toFloat32({0} * {0}))", head);
  return fmt::format(", sum({2}), sum({1} * {1} - {2} + ({0} - {1}) * ({0} + {1}))", kCellAsFloat, head, square_head);
}

/// Empty if the sums have too few digits for it.
Deviation read_deviation(Rows& rows, const Totals& totals) {
  const auto [heads, rests] = rows.fixed<std::array<double, 2>>();
  Deviation deviation;
  if (totals.numbers == 0) return deviation;
  const long double least = totals.min.to_long_double();
  const long double greatest = totals.max.to_long_double();
  const long double size = std::max(-least, greatest);
  const long double sum = static_cast<long double>(totals.integer_sum) + totals.float_sum + totals.float_error;
  const long double mean = sum / totals.numbers;
  const long double squares = heads - sum * mean + rests;
  if (least == greatest) {
    deviation.add(totals.numbers, least, 0, 0);
  } else if (size > kLeastSquaredSize && size < kMostSquaredSize && squares > 0 &&
             size <= kMostSizeToDeviation * std::sqrt(squares / totals.numbers)) {
    deviation.add(totals.numbers, least, mean - least, squares);
  }
  return deviation;
}

}  // namespace

std::optional<std::string> bucket_expression(const CellSource& source, const Buckets& buckets) {
  if (auto expression = expression_for(source.selection().times, buckets, kFewBuckets)) return expression;
  const TimeRange times = source.extent();
  auto expression = expression_for(times, buckets, kMostBuckets);
  if (expression != "") return expression;
  return fmt::format("if(time >= {0} AND time <= {1}, {0}, time)", time_literal(times.first), time_literal(times.last));
}

SummaryRows::SummaryRows(CellSource source, std::string_view bucket, KeyOrder order, bool descending,
                         SummaryParts parts)
    : source_(std::move(source)),
      parts_(parts),
      rows_(source_.select(
          fmt::format("sensor, col, min(time), kind, count(), min(num), max(num), sum({0}), sum(num - {0}), "
                      "sum(num / {2}), min({1}), "
                      "max({1}), sum(bitAnd({1}, 4294967295)), sum(bitShiftRight({1}, 32)){3}{4}",
                      kFloatHead, kUnsigned, Totals::kHugeUnit, parts.ends ? kEnds : "",
                      parts.deviation ? sums_of_squares() : ""),
          fmt::format("GROUP BY sensor, col, kind, {}{}{} {}", kFloatSize, bucket.empty() ? "" : ", ", bucket,
                      source_.sorting(order, descending, "min(time)")),
          "", merging(order, descending))) {}

std::optional<SeriesSummary> SummaryRows::next() {
  while (rows_.next()) {
    SeriesSummary summary{source_.sensor_place(rows_.text()), source_.column_place(rows_.text()), rows_.fixed<Time>()};
    const ValueType type = read_type(rows_);
    summary.totals = read_totals(rows_, type);
    if (parts_.ends) {
      summary.first.keep(summary.time, read_value(rows_, type));
      const auto last_time = rows_.fixed<Time>();
      summary.last.keep(last_time, read_value(rows_, type));
    }
    if (parts_.deviation) summary.deviation = read_deviation(rows_, summary.totals);
    if (summary.sensor != kNoPosition && summary.column != kNoPosition) return summary;
  }
  return std::nullopt;
}

SummaryScan::SummaryScan(CellSource source, std::string_view bucket, KeyOrder order, bool descending)
    : rows_(std::move(source), bucket, order, descending) {}

std::optional<Summary> SummaryScan::read_summary() {
  const auto summary = rows_.next();
  if (!summary) return std::nullopt;
  return Summary{summary->sensor, summary->column, summary->time, summary->totals};
}

std::optional<ScanStep> SummaryScan::next() {
  const auto key_of = [](const Summary& summary) { return Key{summary.sensor, summary.time}; };
  ScanStep step;
  if (!ahead_) ahead_ = read_summary();
  for (; ahead_ && (step.summaries.size() < kStepSummaries || key_of(*ahead_) == key_of(step.summaries.back()));
       ahead_ = read_summary()) {
    step.summaries.push_back(*ahead_);
  }
  if (step.summaries.empty()) return std::nullopt;
  std::ranges::sort(step.summaries, {}, key_of);
  return step;
}

}  // namespace weft::clickhouse
