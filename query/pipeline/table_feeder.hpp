#pragma once

#include <functional>
#include <optional>

#include "query/pipeline/changes.hpp"
#include "query/pipeline/holds.hpp"
#include "query/pipeline/meters.hpp"

namespace weft {

/// How some sensors' series stood at the end of a range, as far as is known. The next range often continues it.
struct SeriesStanding {
  std::optional<Meters::Standing> meters;
  std::optional<Holds::Holding> holds;
  std::optional<Changes::Previous> changes;
};

/// Feeds a table all that some sensors have in a range: from the store's summaries where those will do, and otherwise
/// from the readings.
class TableFeeder final : SummarySink {
 public:
  /// Is told how much memory following the series takes, whenever the table may have grown. It returns false to stop.
  using MayGoOn = std::function<bool(size_t series_bytes)>;

  TableFeeder(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
              SeriesStanding& standing, MayGoOn may_go_on);

  /// False if it was stopped.
  bool feed();

 private:
  /// Summaries know a meter's rises for other times than they know the rest, so with them each gets a pass of its own.
  struct Pass {
    bool rises = false;
    bool rest = false;
  };

  bool feed_pass(Pass pass, const std::optional<SummaryRequest>& request);
  bool add(SeriesSummary& summary) override;
  bool add_readings(const std::vector<uint32_t>& positions, TimeRange times) override;
  bool read(const std::vector<uint32_t>& sensors, TimeRange times);
  [[nodiscard]] bool totals_suffice() const;
  [[nodiscard]] size_t series_bytes() const;

  Source& source_;
  BucketTable& table_;
  const std::vector<uint32_t>& sensors_;
  TimeRange times_;
  SeriesStanding& standing_;
  MayGoOn may_go_on_;

  Pass pass_;
  std::optional<Holds> holds_;
  std::optional<Changes> changes_;
  uint64_t summaries_ = 0;
};

}  // namespace weft
