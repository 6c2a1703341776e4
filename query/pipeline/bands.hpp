#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "query/pipeline/traversal.hpp"

namespace weft {

/// Aggregates in time order, of so many groups that only a few buckets of them all can be worked out at once. Each such
/// slice would decode its blocks again, and look up its neighbours again. So a long band of time is worked out a few
/// groups at a time, and its finished rows, which take a tenth of the memory, are held and handed on in time order.
class Bands final : public Stage {
 public:
  /// The finished rows of a traversal.
  using Open = std::function<std::unique_ptr<Stage>(Traversal)>;

  /// The traversal's rows: by bands if that is cheaper, or else as `open` gives them.
  static std::unique_ptr<Stage> where_cheaper(Source& source, Traversal traversal, Open open);

  Bands(Source& source, Slice whole, bool dense, Open open, double band_buckets, double slice_buckets);
  std::optional<Part> next() override;

 private:
  /// The rows of a few of the band's buckets.
  struct Held {
    TimeRange times;
    std::deque<Chunk> chunks;  ///< By ascending group.
    size_t bytes = 0;
  };

  void read_band();
  void hold(const Chunk& chunk);
  /// Puts the band's last times off to the next band, until the rest fits.
  void shorten_to_fit();

  Source& source_;
  Slice unread_;
  bool descending_;
  bool dense_;
  Open open_;
  double band_buckets_;
  double slice_buckets_;   ///< The least in a `Held`.
  std::deque<Held> band_;  ///< In the order of the result.
  size_t held_bytes_ = 0;
  Reservation room_;
};

}  // namespace weft
