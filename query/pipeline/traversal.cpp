#include "query/pipeline/traversal.hpp"

#include <algorithm>
#include <cmath>

#include "query/pipeline/aggregator.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;

/// The traversal's slices as a stack, with the first on top.
std::vector<Slice> stacked(const Traversal& traversal) {
  std::vector<Slice> stack(traversal.slices.rbegin(), traversal.slices.rend());
  std::erase_if(stack, [](const Slice& slice) { return slice.empty(); });
  return stack;
}

class Readings final : public Stage {
 public:
  Readings(Source& source, Traversal traversal)
      : source_(source), traversal_(std::move(traversal)), pending_(stacked(traversal_)) {}

  std::optional<Part> next() override {
    for (; !pending_.empty(); pending_.pop_back(), reader_.reset()) {
      const Slice& slice = pending_.back();
      if (!reader_) {
        reader_.emplace(source_, Source::Read{source_.sensors_of(slice.groups), slice.times, traversal_.order,
                                              traversal_.descending});
      }
      if (auto step = reader_->next()) return Part{slice, std::move(step->chunk)};
    }
    return std::nullopt;
  }

 private:
  Source& source_;
  Traversal traversal_;
  std::vector<Slice> pending_;
  std::optional<Source::Reader> reader_;
};

/// Cuts slices small enough to aggregate in memory. How many of a slice's groups and buckets hold readings is not
/// known beforehand, so slices grow while they come out small, and one that overflows is cut again.
class Aggregates final : public Stage {
 public:
  Aggregates(Source& source, Traversal traversal, std::shared_ptr<SliceAggregator> aggregator)
      : source_(source),
        buckets_(source.plan().aggregation->buckets),
        traversal_(std::move(traversal)),
        pending_(stacked(traversal_)),
        aggregator_(std::move(aggregator)),
        max_rows_(static_cast<double>(aggregator_->max_rows())),
        ends_closed_(traversal_.dense) {
    const double one_bucket = pending_.empty() ? 0 : static_cast<double>(pending_.back().groups.size());
    allowance_ = std::min(max_rows_, std::max({static_cast<double>(traversal_.rows_wanted) + 1, kLeastAllowance,
                                               traversal_.order == KeyOrder::ByTime ? one_bucket : 0}));
  }

  std::optional<Part> next() override {
    while (!pending_.empty()) {
      const Slice slice = pending_.back();
      if (narrow(slice)) continue;
      if (std::optional<Chunk> chunk = aggregator_->aggregate(slice, size_of(slice) > 1)) {
        pending_.pop_back();
        grow();
        return Part{slice, std::move(*chunk)};
      }
      recover_from_overflow(slice);
    }
    return std::nullopt;
  }

 private:
  static constexpr double kLeastAllowance = 1024;
  static constexpr double kGrowth = 4;

  [[nodiscard]] double size_of(const Slice& slice) const {
    return static_cast<double>(slice.groups.size()) * buckets_.count_in(slice.times);
  }

  /// Whether the slice may only seem too large, because its range has no start or no end.
  [[nodiscard]] bool is_open(const Slice& slice) const {
    return !ends_closed_ && size_of(slice) > allowance_ && buckets_.count_in(slice.times) > 1 &&
           (slice.times.first == kMinTime || slice.times.last == kMaxTime);
  }

  /// Replaces the top slice, if it is past the allowance, with something smaller. False if it is to be tried as it is.
  bool narrow(const Slice& slice) {
    if (!is_open(slice)) return size_of(slice) > allowance_ && cut(slice);
    // Finding where the readings start and end costs two scans. If the whole result is wanted, first see if it fits.
    if (allowance_ >= max_rows_) return false;
    close_ends();
    return true;
  }

  void recover_from_overflow(const Slice& slice) {
    if (is_open(slice)) {
      close_ends();
    } else {
      allowance_ = std::max(1.0, std::min(size_of(slice), allowance_) / kGrowth);
    }
  }

  void close_ends() {
    ends_closed_ = true;
    const TimeRange times = source_.closed_buckets();
    for (Slice& slice : pending_) slice.times = slice.times.intersection(times);
    std::erase_if(pending_, [](const Slice& slice) { return slice.empty(); });
  }

  void grow() {
    if (aggregator_->fullness() * kGrowth < 1) allowance_ *= kGrowth;
    allowance_ = std::min(allowance_, traversal_.dense ? max_rows_ : std::numeric_limits<float>::max());
  }

  /// Puts a smaller first part, and the rest, in place of the top slice. False if it cannot be made smaller.
  bool cut(const Slice& slice) {
    const double buckets = buckets_.count_in(slice.times);
    const auto groups = static_cast<double>(slice.groups.size());
    Slice head = slice;
    Slice rest = slice;
    if (groups > 1 && (traversal_.order == KeyOrder::BySensor || buckets == 1)) {
      const auto count = static_cast<size_t>(std::max(1.0, allowance_ / buckets));
      const size_t left = slice.groups.size() - count;
      head.groups = traversal_.descending ? slice.groups.last(count) : slice.groups.first(count);
      rest.groups = traversal_.descending ? slice.groups.first(left) : slice.groups.last(left);
    } else {
      head.times = first_buckets(buckets_, slice.times, std::floor(allowance_ / groups), traversal_.descending);
      rest.times = slice.times.intersection(beyond(head.times, traversal_.descending ? End::Newest : End::Oldest));
    }
    if (rest.empty()) return false;
    pending_.back() = rest;
    pending_.push_back(head);
    return true;
  }

  Source& source_;
  const Buckets& buckets_;
  Traversal traversal_;
  std::vector<Slice> pending_;
  std::shared_ptr<SliceAggregator> aggregator_;
  double max_rows_;
  double allowance_;  ///< The most groups times buckets that the next slice may cover.
  bool ends_closed_;  ///< Open ends of time have been cut back to where the readings are.
};

}  // namespace

TimeRange first_buckets(const Buckets& buckets, TimeRange times, double count, bool descending) {
  const auto reach = static_cast<Int128>(count <= 1 ? 0 : std::min((count - 0.5) * buckets.width(), 0x1p64));
  if (descending)
    return {buckets.of(static_cast<Time>(std::max<Int128>(times.last - reach, times.first))).first, times.last};
  return {times.first, buckets.of(static_cast<Time>(std::min<Int128>(times.first + reach, times.last))).last};
}

std::unique_ptr<Stage> traverse(Source& source, Traversal traversal) {
  if (source.plan().aggregation) return traverse(source, std::move(traversal), std::make_shared<Aggregator>(source));
  return std::make_unique<Readings>(source, std::move(traversal));
}

std::unique_ptr<Stage> traverse(Source& source, Traversal traversal, std::shared_ptr<SliceAggregator> aggregator) {
  return std::make_unique<Aggregates>(source, std::move(traversal), std::move(aggregator));
}

}  // namespace weft
