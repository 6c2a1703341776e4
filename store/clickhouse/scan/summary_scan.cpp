#include "store/clickhouse/scan/summary_scan.hpp"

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

}  // namespace

std::optional<std::string> bucket_expression(const CellSource& source, const Buckets& buckets) {
  if (auto expression = expression_for(source.selection().times, buckets, kFewBuckets)) return expression;
  const TimeRange times = source.extent();
  auto expression = expression_for(times, buckets, kMostBuckets);
  if (expression != "") return expression;
  return fmt::format("if(time >= {0} AND time <= {1}, {0}, time)", time_literal(times.first), time_literal(times.last));
}

SummaryScan::SummaryScan(CellSource source, std::string_view bucket, KeyOrder order, bool descending)
    : source_(std::move(source)),
      rows_(source_.select(
          fmt::format("sensor, col, min(time), kind, count(), min(num), max(num), sum({0}), sum(num - {0}), "
                      "sum(num / {2}), min({1}), "
                      "max({1}), sum(bitAnd({1}, 4294967295)), sum(bitShiftRight({1}, 32))",
                      kFloatHead, kUnsigned, Totals::kHugeUnit),
          fmt::format("GROUP BY sensor, col, kind, {}{}{} {}", kFloatSize, bucket.empty() ? "" : ", ", bucket,
                      sorting(order, descending, "min(time)")))) {}

std::optional<Summary> SummaryScan::read_summary() {
  while (rows_.next()) {
    Summary summary{source_.sensor_place(rows_.text()), source_.column_place(rows_.text()), rows_.fixed<Time>()};
    const ValueType type = read_type(rows_);
    Totals& totals = summary.totals;
    totals.count = rows_.fixed<uint64_t>();
    const auto [least_float, greatest_float, heads, rests, huge_sum] = rows_.fixed<std::array<double, 5>>();
    const auto [least, greatest, lows, highs] = rows_.fixed<std::array<uint64_t, 4>>();
    if (summary.sensor == kNoPosition || summary.column == kNoPosition) continue;

    if (type == ValueType::String) return summary;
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
    return summary;
  }
  return std::nullopt;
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
