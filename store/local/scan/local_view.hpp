#pragma once

#include "store/local/scan/newest_cache.hpp"
#include "store/local/scan/snapshot.hpp"
#include "store/view/catalog_view.hpp"

namespace weft {

/// A snapshot as queries see it: less what retention and version limits hide at `now`.
class LocalView final : public CatalogView {
 public:
  LocalView(Snapshot snapshot, ScanMeans means, NewestCache& newest, Time now);

  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override;
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override;

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

 private:
  [[nodiscard]] Chunk unlimited_edge(const EdgeRequest& request) const override;
  [[nodiscard]] Chunk search(const Snapshot& snapshot, const EdgeRequest& request, const Tombstones& hidden) const;
  [[nodiscard]] Chunk newest(const EdgeRequest& request) const;

  Snapshot snapshot_;
  ScanMeans means_;
  NewestCache& newest_;
};

}  // namespace weft
