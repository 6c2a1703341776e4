#pragma once

#include <deque>
#include <functional>

#include "store/model/buckets.hpp"
#include "store/model/chunk.hpp"
#include "store/model/meter.hpp"
#include "store/model/series_summary.hpp"

namespace weft {

/// A width of summaries, and what they hold.
struct SummaryLevel {
  Duration width;
  SummaryParts parts;
};

/// What lies around the cells that get lasting summaries, for the rule of `increase`.
struct MeterContext {
  std::optional<Meter::Number> level;  ///< As `SummaryView::meter_levels` gives it.
  std::vector<Meter::Number> ahead;
};

/// Makes the summaries of one sensor's column from its cells.
class SeriesSummarizer {
 public:
  /// Takes a finished summary of the level at some position. `level` is null but for a meter's last lasting one.
  using Emit = std::function<void(size_t position, const SeriesSummary&, SummaryParts, const Value& level)>;

  /// Each of `levels` is a multiple of the one before, and has its parts or more. Without a `context`, a rise is left
  /// out if it would depend on cells before or after those that are given.
  SeriesSummarizer(std::vector<SummaryLevel> levels, std::optional<MeterContext> context, Emit emit);

  /// The cells of `column` from `first` up to `end`, which are later than all before.
  void add(const Chunk& chunk, const Column& column, size_t first, size_t end);
  void finish();
  /// No rise depends on a cell that is further than this from its own.
  [[nodiscard]] Duration rise_reach() const { return rise_reach_; }

 private:
  struct Period {
    TimeRange times = TimeRange::none();
    SeriesSummary summary;
    uint32_t slot = 0;         ///< Of its rise.
    uint64_t numbers_end = 0;  ///< How many numbers there are up to its end.
    bool knows_rise = false;
  };

  void add_piece(const Chunk& chunk, const Column& column, size_t first, size_t end);
  void add_cells(Period& period, const Chunk& chunk, const Column& column, size_t first, size_t end);
  void note_reach(Time time);
  Meter::Number finish_meter();
  void close_first(const Value& level);
  void emit(size_t position, const Period& period, const Value& level);

  std::vector<SummaryLevel> levels_;
  SummaryParts parts_;
  std::optional<MeterContext> context_;
  Emit emit_;
  Buckets narrowest_;
  std::deque<Period> open_;    ///< Of the first level. All but the last only wait for their rises.
  std::vector<Period> wider_;  ///< One for each of the other levels.

  Meter meter_;
  Slots<Rise> rises_;
  uint32_t next_slot_ = 0;
  Buffer<Meter::Number> numbers_;
  uint64_t numbers_seen_ = 0;
  std::array<Time, Meter::kBehind> recent_times_{};
  Duration rise_reach_ = 0;
};

}  // namespace weft
