#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/bucket_table.hpp"
#include "query/pipeline/picked_cell.hpp"

namespace weft {

/// Tells a table how many readings within some time range differ from the one before, for `changes`.
class Changes {
 public:
  /// About what following one series takes.
  static constexpr size_t kSeriesBytes = 192;

  /// Each series' newest reading so far.
  struct Previous {
    boost::unordered_flat_map<Series, KeptCell> cells;
    size_t heap_bytes = 0;
  };

  /// `previous` is what `sensors` last read before `times`. If it is not known, it is looked up.
  Changes(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
          std::optional<Previous> previous);

  /// Adds the chunk that the table last located. Each sensor's rows come by ascending time.
  void add(const Chunk& chunk);
  /// Returns what the next range begins with.
  Previous finish() { return std::move(previous_); }
  [[nodiscard]] size_t size_bytes() const {
    return previous_.cells.bucket_count() * (sizeof(Series) + sizeof(KeptCell)) + previous_.heap_bytes;
  }

 private:
  void remember(KeptCell& kept, const Value& value);

  BucketTable& table_;
  Previous previous_;
};

}  // namespace weft
