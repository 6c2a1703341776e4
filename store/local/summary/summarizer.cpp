#include "store/local/summary/summarizer.hpp"

#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// A summary has to stand for this many readings to be worth the bytes of its totals, and of its other parts.
constexpr double kLeastCellsForTotals = 24;
constexpr double kLeastCellsForAll = 96;
constexpr size_t kSampleRows = 512;
constexpr size_t kSampleBytes = 1024 * 1024;
/// A series that falls more often than once in so many readings is no meter, and its rises are dear and seldom wanted.
constexpr size_t kReadingsPerFall = 25;

constexpr SummaryParts kAllParts{true, true, true, true, true};

/// Some rows of one sensor, with each column's id for its position.
Chunk own_rows(const Chunk& chunk, ChunkIds ids, uint32_t first, uint32_t end) {
  Chunk rows{Buffer<uint32_t>(end - first, 0), {chunk.times.begin() + first, chunk.times.begin() + end}, {}};
  for (const Column& column : chunk.columns) {
    if (column.size() == 0 || column.rows.front() >= end || column.rows.back() < first) continue;
    const size_t from = std::ranges::lower_bound(column.rows, first) - column.rows.begin();
    const size_t count = end_of_rows(column.rows, from, end) - from;
    if (count == 0) continue;
    Column& own = rows.columns.emplace_back(Column{.position = number_of(ids.columns[column.position])});
    if (!column.strings.empty()) {
      for (size_t cell = from; cell < from + count; ++cell) own.append(column.rows[cell] - first, column.value(cell));
      continue;
    }
    own.resize(count);
    std::transform(&column.rows[from], &column.rows[from] + count, own.rows.data(),
                   [=](uint32_t row) { return row - first; });
    std::copy_n(&column.types[from], count, own.types.data());
    std::copy_n(&column.bits[from], count, own.bits.data());
  }
  return rows;
}

std::vector<SummaryLevel> choose_levels(const Chunk& sample) {
  double cells = 0;
  for (const Column& column : sample.columns) cells += static_cast<double>(column.size()) / sample.columns.size();
  std::vector<SummaryLevel> levels;
  for (const Duration width : kQuickWidths) {
    if (cells < kLeastCellsForTotals) break;
    const Buckets periods = Buckets::of_width(width);
    double touched = 0;
    for_each_bucket(sample, [&](Time time) { return periods.of(time); }, [&](auto...) { return ++touched > 0; });
    // The sample may start and end in the middle of a period.
    const double spanned = TimeRange{sample.times.front(), sample.times.back()}.length() / static_cast<double>(width);
    const double cells_each = cells / std::max(1.0, std::min(touched, spanned));
    if (cells_each < kLeastCellsForTotals) continue;
    levels.push_back({width, cells_each >= kLeastCellsForAll ? kAllParts : SummaryParts{.totals = true, .rise = true}});
  }
  return levels;
}

bool is_like_a_meter(const Column& column) {
  size_t falls = 0;
  const size_t cells = std::min(column.size(), kSampleRows);
  for (size_t cell = 1; cell < cells; ++cell) falls += std::is_lt(compare(column.value(cell), column.value(cell - 1)));
  return falls * kReadingsPerFall <= cells;
}

}  // namespace

Summarizer::Summarizer(Write write, std::optional<Lasting> lasting)
    : write_(std::move(write)), lasting_(std::move(lasting)) {}

void Summarizer::add(const Chunk& chunk, ChunkIds ids) {
  for (uint32_t first = 0, end = 0; first < chunk.size(); first = end) {
    end = chunk.end_of_sensor(first);
    if (const SensorId sensor = ids.sensors[chunk.sensors[first]]; sensor != sensor_) {
      end_sensor();
      sensor_ = sensor;
      if (lasting_) levels_.emplace(1, SummaryLevel{lasting_->width, kAllParts});
      if (!lasting_ && end < chunk.size() && end - first < kLeastCellsForTotals) levels_.emplace();
    }
    if (levels_ && levels_->empty()) continue;
    Chunk rows = own_rows(chunk, ids, first, end);
    if (levels_) {
      add_own_rows(rows);
      continue;
    }
    std::vector<Chunk> both;
    if (!sample_.empty()) both.push_back(std::move(sample_));
    both.push_back(std::move(rows));
    sample_ = merge_chunks(std::move(both));
    if (sample_.size() < kSampleRows && sample_.size_bytes() < kSampleBytes) continue;
    levels_ = choose_levels(sample_);
    add_own_rows(std::exchange(sample_, {}));
  }
}

void Summarizer::add_own_rows(const Chunk& rows) {
  if (levels_->empty()) return;
  for (const Column& column : rows.columns) series_of(column).add(rows, column, 0, column.size());
  for (auto& blocks : blocks_) blocks.second.write_if_full(false);
}

SeriesSummarizer& Summarizer::series_of(const Column& first_cells) {
  const ColumnId column{first_cells.position};
  if (const auto known = series_.find(column); known != series_.end()) return known->second;
  std::vector<SummaryLevel> levels = *levels_;
  const bool has_rises = lasting_ || is_like_a_meter(first_cells);
  std::vector<SummaryBlocks*> blocks;
  for (SummaryLevel& level : levels) {
    level.parts.rise = has_rises;
    blocks.push_back(&blocks_of(level.width));
  }
  const auto emit = [this, column, blocks](size_t position, const SeriesSummary& summary, SummaryParts parts,
                                           const Value& level) {
    const Time time = lasting_ ? std::max(summary.time, lasting_->start) : summary.time;
    blocks[position]->add(*sensor_, column, time, encode_summary(summary, time, parts, level));
  };
  const auto context = lasting_ ? std::optional(lasting_->context_of(*sensor_, column)) : std::nullopt;
  return series_.try_emplace(column, std::move(levels), context, emit).first->second;
}

SummaryBlocks& Summarizer::blocks_of(Duration width) {
  const auto write = [this, width](const Chunk& rows, ChunkIds ids) { write_(width, rows, ids); };
  return blocks_.try_emplace(width, write).first->second;
}

void Summarizer::end_sensor() {
  if (!sample_.empty()) {
    levels_ = choose_levels(sample_);
    add_own_rows(std::exchange(sample_, {}));
  }
  for (auto& series : series_) {
    series.second.finish();
    rise_reach_ = std::max(rise_reach_, series.second.rise_reach());
  }
  series_.clear();
  levels_.reset();
  for (auto& blocks : blocks_) blocks.second.write_if_full(true);
}

void Summarizer::finish() {
  end_sensor();
  for (auto& blocks : blocks_) blocks.second.write();
}

}  // namespace weft
