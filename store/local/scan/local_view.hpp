#pragma once

#include "store/local/scan/local_summaries.hpp"
#include "store/local/scan/newest_cache.hpp"
#include "store/local/scan/snapshot.hpp"
#include "store/view/catalog_view.hpp"

namespace weft {

/// A snapshot as queries see it: less what retention and version limits hide at `now`.
class LocalView final : public CatalogView {
 public:
  LocalView(Snapshot snapshot, ScanResources resources, NewestCache& newest, Time now);

  [[nodiscard]] std::unique_ptr<Scan> scan_under(Tombstones hidden, ScanRequest request) const override;
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override;
  [[nodiscard]] Chunk unlimited_edge(const EdgeRequest& request) const override;
  [[nodiscard]] const SummaryView* summaries() const override { return &summaries_; }

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

 private:
  [[nodiscard]] Chunk search(const Snapshot& snapshot, const EdgeRequest& request, const Tombstones& hidden,
                             size_t most_text_bytes = SIZE_MAX) const;
  [[nodiscard]] Chunk edge_of_readings(const EdgeRequest& request) const;
  [[nodiscard]] Chunk newest(const EdgeRequest& request) const;
  /// The newest flushed cells of the sensors at some positions of the request's selection, which the cache lacks.
  [[nodiscard]] Chunk fetch_newest(const EdgeRequest& request, const IndexedSelection& selection,
                                   std::span<const uint32_t> sensors) const;

  Snapshot snapshot_;
  ScanResources resources_;
  NewestCache& newest_;
  LocalSummaries summaries_{*this, snapshot_, resources_};
};

/// Makes views whose scans draw on one pool of memory. Thread-safe.
struct ViewMaker {
  ScanResources resources;
  NewestCache& newest;
  RetentionClock& clock;

  [[nodiscard]] std::shared_ptr<LocalView> operator()(Snapshot snapshot) const {
    return std::make_shared<LocalView>(std::move(snapshot), resources, newest, clock.now());
  }
};

}  // namespace weft
