#include "query/pipeline/bands.hpp"

#include <algorithm>
#include <cmath>

#include "query/pipeline/aggregator.hpp"
#include "store/model/chunk_parts.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;

/// Slices of this many buckets lose little at their edges.
constexpr double kWideSliceBuckets = 64;
constexpr double kLeastBandBuckets = 8;
constexpr double kMostSlicesInBand = 64;
/// How many times the memory a row takes while it is worked out.
constexpr double kStateOverRow = 9;
/// Without a fill, a band is first tried in the hope that only one of this many buckets has a row.
constexpr double kHopedSparseness = 3;
/// How many times over `by_sensor` may be decoded before slices of `by_time` are cheaper. Meters that are followed in
/// slices are the dearest, since each slice searches for the numbers around it.
constexpr size_t kWorthDecoding = 4;
constexpr size_t kWorthDecodingForMeters = 16;

size_t most_band_bytes(const Source& source) {
  return std::min(source.resources().memory->capacity_bytes() / 8, 128 * kMiB);
}

/// Whether the store would read a share of the groups by sensor. If so, that costs less for all of them than so many
/// passes by time.
bool suits_by_sensor(Source& source, const Slice& band) {
  constexpr size_t kStretches = 8;
  const size_t share = source.feeds(Aggregate::Input::Steps) ? kWorthDecodingForMeters : kWorthDecoding;
  std::vector<uint32_t> sample;
  for (size_t place = 0; place < band.groups.size(); ++place) {
    if (place * kStretches * share / band.groups.size() % share == 0) sample.push_back(band.groups[place]);
  }
  return source.cheaper_table(source.sensors_of(sample), band.times) == KeyOrder::BySensor;
}

/// Whether a bucket depends on the readings before it.
bool follows_series(const Source& source) {
  using enum Aggregate::Input;
  const Fill::Kind fill = source.plan().fill.kind;
  return fill == Fill::Kind::Previous || fill == Fill::Kind::Linear || source.feeds(Steps) || source.feeds(Holds) ||
         source.feeds(Changes);
}

}  // namespace

std::unique_ptr<Stage> Bands::where_cheaper(Source& source, Traversal traversal, Open open) {
  if (traversal.order != KeyOrder::ByTime || traversal.slices.front().empty()) return open(std::move(traversal));
  const Buckets& buckets = source.plan().aggregation->buckets;
  Slice& whole = traversal.slices.front();
  const auto groups = static_cast<double>(whole.groups.size());
  const double slice_buckets = static_cast<double>(Aggregator(source).max_rows()) / groups;
  const double stages = static_cast<double>(most_band_bytes(source)) / static_cast<double>(source.stage_bytes());
  const double band_buckets = slice_buckets * kStateOverRow * stages * (traversal.dense ? 1 : kHopedSparseness);
  const auto may_pay = [&] {
    const double count = whole.empty() ? 0 : buckets.count_in(whole.times);
    return slice_buckets < kWideSliceBuckets && count > std::max(1.0, 2 * slice_buckets) &&
           band_buckets >= kLeastBandBuckets &&
           static_cast<double>(traversal.rows_wanted) >= groups * std::min(band_buckets, count);
  };
  if (!may_pay()) return open(std::move(traversal));
  if (whole.times.first == kMinTime || whole.times.last == kMaxTime) {
    // Wide buckets are often few, and then finding the ends would cost as much as the answer.
    if (buckets.width() >= kHour) return open(std::move(traversal));
    whole.times = whole.times.intersection(source.closed_buckets());
  }
  if (!may_pay()) return open(std::move(traversal));
  // Slices of less than one bucket of all the groups cannot pass on where each series stood, and would all look it up.
  const bool would_look_back = slice_buckets < 1 && follows_series(source);
  const Slice band{whole.groups, first_buckets(buckets, whole.times, band_buckets, traversal.descending)};
  if (!would_look_back && !suits_by_sensor(source, band)) return open(std::move(traversal));
  return std::make_unique<Bands>(source, whole, traversal.dense, std::move(open), band_buckets, slice_buckets);
}

Bands::Bands(Source& source, Slice whole, bool dense, Open open, double band_buckets, double slice_buckets)
    : source_(source),
      unread_(whole),
      descending_(source.plan().descending),
      dense_(dense),
      open_(std::move(open)),
      band_buckets_(band_buckets),
      slice_buckets_(slice_buckets),
      room_(*source.resources().memory) {}

std::optional<Part> Bands::next() {
  if (band_.empty()) {
    if (unread_.empty()) return std::nullopt;
    read_band();
  }
  room_.force_resize(held_bytes_);  // What is handed on stays reserved until the next.
  Held held = std::move(band_.front());
  band_.pop_front();
  held_bytes_ -= held.bytes;
  return Part{{unread_.groups, held.times},
              join_chunks({std::make_move_iterator(held.chunks.begin()), std::make_move_iterator(held.chunks.end())})};
}

void Bands::read_band() {
  const Buckets& buckets = source_.plan().aggregation->buckets;
  const auto after = [&](TimeRange times) { return beyond(times, descending_ ? End::Newest : End::Oldest); };
  const TimeRange times = first_buckets(buckets, unread_.times, band_buckets_, descending_);
  const double each = std::ceil(std::max(slice_buckets_, buckets.count_in(times) / kMostSlicesInBand));
  for (TimeRange left = times; !left.empty(); left = left.intersection(after(band_.back().times))) {
    band_.push_back({first_buckets(buckets, left, each, descending_)});
  }
  const size_t planned = band_.size();

  const auto rows = open_({{{unread_.groups, times}}, KeyOrder::BySensor, descending_, UINT64_MAX, dense_});
  while (const std::optional<Part> part = rows->next()) {
    hold(part->chunk);
    shorten_to_fit();
  }
  unread_.times = unread_.times.intersection(after(band_.back().times));
  const bool has_room = band_.size() == planned && held_bytes_ < most_band_bytes(source_) / 4;
  band_buckets_ = std::max(1.0, each * static_cast<double>(band_.size())) * (has_room ? 2 : 1);
}

void Bands::hold(const Chunk& chunk) {
  Buffer<uint32_t> part_of_row(chunk.size());
  std::ranges::transform(chunk.times, part_of_row.begin(), [&, part = size_t{0}](Time time) mutable {
    const auto is_past = [&](const Held& held) {
      return descending_ ? time < held.times.first : time > held.times.last;
    };
    if (part < band_.size() && band_[part].times.contains(time)) return part;
    return part = std::ranges::partition_point(band_, is_past) - band_.begin();
  });
  std::vector<Chunk> parts = split_chunk(chunk, part_of_row, band_.size() + 1);  // The last is of times put off.
  for (size_t part = 0; part < band_.size(); ++part) {
    if (parts[part].empty()) continue;
    Held& held = band_[part];
    const size_t bytes = sizeof(Chunk) + parts[part].size_bytes();
    held.bytes += bytes;
    held_bytes_ += bytes;
    held.chunks.insert(descending_ ? held.chunks.begin() : held.chunks.end(), std::move(parts[part]));
  }
}

void Bands::shorten_to_fit() {
  while (band_.size() > 1 && (held_bytes_ > most_band_bytes(source_) || !room_.try_resize(held_bytes_))) {
    held_bytes_ -= band_.back().bytes;
    band_.pop_back();
  }
  room_.resize(held_bytes_, "ask for fewer sensors, or for order=sensor");
}

}  // namespace weft
