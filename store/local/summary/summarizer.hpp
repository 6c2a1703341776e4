#pragma once

#include "store/local/summary/series_summarizer.hpp"
#include "store/local/summary/summary_blocks.hpp"

namespace weft {

/// The widths of quick summaries. Every zone's days and hours start with one of the first.
inline constexpr std::array kQuickWidths{15 * kMinute, kHour, kDay};

/// Makes blocks of summaries from rows that come in the order of `by_sensor`.
class Summarizer {
 public:
  using Write = std::function<void(Duration width, const Chunk&, ChunkIds)>;

  /// How to make lasting summaries.
  struct Lasting {
    Duration width;
    Time start;  ///< None is timed before this.
    std::function<MeterContext(SensorId, ColumnId)> context_of;
  };

  /// Without `lasting` it makes quick ones, of those widths at which a sensor has enough readings to gain by them.
  Summarizer(Write write, std::optional<Lasting> lasting);
  Summarizer(const Summarizer&) = delete;
  Summarizer& operator=(const Summarizer&) = delete;

  void add(const Chunk& chunk, ChunkIds ids);
  void finish();
  /// No rise depends on a cell that is further than this from its own.
  [[nodiscard]] Duration rise_reach() const { return rise_reach_; }

 private:
  void add_own_rows(const Chunk& rows);
  SeriesSummarizer& series_of(const Column& first_cells);
  void end_sensor();
  SummaryBlocks& blocks_of(Duration width);

  Write write_;
  std::optional<Lasting> lasting_;
  std::map<Duration, SummaryBlocks> blocks_;
  Duration rise_reach_ = 0;

  // Of the sensor that came last. In its chunks, a column's position is its id.
  std::optional<SensorId> sensor_;
  std::optional<std::vector<SummaryLevel>> levels_;
  Chunk sample_;  ///< Its rows, until there are enough to choose the levels by.
  std::map<ColumnId, SeriesSummarizer> series_;
};

}  // namespace weft
