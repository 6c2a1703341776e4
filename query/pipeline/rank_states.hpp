#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/picked_cell.hpp"

// States of the aggregates that rank a bucket's readings, by value, time or count. Ranks by value skip strings.

namespace weft {

/// A reading that a function picks. Its text points into the state.
struct Pick {
  Time time;
  Value value;
  uint32_t sensor = 0;
};

/// A reading that is a number. A bool is an Int, as in `Totals`.
struct Sample {
  uint64_t bits;
  Time time;
  uint32_t sensor;
  ValueType type;

  static Sample of(const Cells& cells, size_t cell) {
    return {cells.bits()[cell], cells.time(cell), cells.sensor(),
            cells.type == ValueType::Bool ? ValueType::Int : cells.type};
  }
  [[nodiscard]] Value value() const { return {type, bits}; }
  [[nodiscard]] Pick pick() const { return {time, value(), sensor}; }
};

/// Orders samples best first. Of equal values, the earlier is better.
template <bool kGreatest>
struct Rank {
  bool operator()(const Sample& left, const Sample& right) const {
    const double left_number = left.value().to_double();
    const double right_number = right.value().to_double();
    if (left_number != right_number) return (left_number > right_number) == kGreatest;
    // Large integers can round to one double.
    const auto order =
        left.bits == right.bits ? std::partial_ordering::equivalent : compare(left.value(), right.value());
    return std::is_eq(order) ? left.time < right.time : std::is_gt(order) == kGreatest;
  }
};

template <bool kGreatest>
std::vector<Pick> ranked_picks(std::vector<Sample> samples) {
  std::ranges::sort(samples, Rank<kGreatest>());
  std::vector<Pick> picks;
  picks.reserve(samples.size());
  for (const Sample& sample : samples) picks.push_back(sample.pick());
  return picks;
}

/// The best few readings.
template <bool kGreatest>
struct Best {
  std::vector<Sample> heap;  ///< The worst on top.

  void add(const Cells& cells, uint64_t wanted) {
    if (cells.type == ValueType::String) return;
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      if (heap.size() == wanted) {
        if (!Rank<kGreatest>()(Sample::of(cells, cell), heap.front())) continue;
        std::ranges::pop_heap(heap, Rank<kGreatest>());
        heap.pop_back();
      }
      heap.push_back(Sample::of(cells, cell));
      std::ranges::push_heap(heap, Rank<kGreatest>());
    }
  }
  [[nodiscard]] size_t heap_bytes() const { return heap.capacity() * sizeof(Sample); }
  [[nodiscard]] std::vector<Pick> picks() const { return ranked_picks<kGreatest>(heap); }
};

/// The one best reading. A summary does not know when that was, and gives its own start.
template <bool kGreatest>
struct Extreme {
  static constexpr SummaryParts kSummaryParts{.totals = true, .own_time = true};

  std::optional<Sample> best;

  void add(const SeriesSummary& summary) {
    const Value& value = kGreatest ? summary.totals.max : summary.totals.min;
    if (!value.is_null()) add(Sample{value.bits, summary.time, summary.sensor, value.type});
  }
  void add(const Cells& cells) {
    if (cells.type == ValueType::String) return;
    for (size_t cell = 0; cell < cells.size(); ++cell) add(Sample::of(cells, cell));
  }
  void add(const Sample& sample) {
    if (!best || Rank<kGreatest>()(sample, *best)) best = sample;
  }
  [[nodiscard]] std::vector<Pick> picks() const { return best ? std::vector{best->pick()} : std::vector<Pick>{}; }
};

template <bool kGreatest>
struct BestOfEachSensor {
  boost::unordered_flat_map<uint32_t, Sample> best;

  void add(const Cells& cells) {
    if (cells.type == ValueType::String) return;
    Sample& kept = best.try_emplace(cells.sensor(), Sample::of(cells, 0)).first->second;
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      kept = std::min(kept, Sample::of(cells, cell), Rank<kGreatest>());
    }
  }
  [[nodiscard]] size_t heap_bytes() const { return best.bucket_count() * (sizeof(Sample) + sizeof(uint64_t)); }
  [[nodiscard]] std::vector<Pick> picks() const {
    std::vector<Sample> samples;
    samples.reserve(best.size());
    for (const auto& [sensor, sample] : best) samples.push_back(sample);
    return ranked_picks<kGreatest>(std::move(samples));
  }
};

/// The first or last reading, and whose it is.
template <EdgeRequest::End kEnd>
struct Outermost : PickedCell<kEnd> {
  uint32_t sensor = 0;

  void add(const SeriesSummary& summary) {
    PickedCell<kEnd>::add(summary);
    const KeptCell& cell = this->kNewest ? summary.last : summary.first;
    if (this->time() == cell.time() && this->value() == cell.value()) sensor = summary.sensor;
  }
  void add(const Cells& cells) {
    PickedCell<kEnd>::add(cells);
    const size_t cell = this->kNewest ? cells.size() - 1 : 0;
    if (this->time() == cells.time(cell) && this->value() == cells.value(cell)) sensor = cells.sensor();
  }
  [[nodiscard]] std::vector<Pick> picks() const {
    if (this->value().is_null()) return {};
    return {{this->time(), this->value(), sensor}};
  }
};

/// Every reading.
struct Samples {
  std::vector<Sample> all;

  void add(const Cells& cells);
  [[nodiscard]] size_t heap_bytes() const { return all.capacity() * sizeof(Sample); }
  /// The one at the nearest rank. Null if that is outside them.
  const Sample* percentile(double percent);
};

/// How often, and when, each value occurs.
class Tally {
 public:
  void add(const Cells& cells);
  [[nodiscard]] size_t heap_bytes() const;

  [[nodiscard]] size_t size() const { return numbers_.size() + texts_.size(); }
  /// Each value, at the time of its first appearance.
  [[nodiscard]] std::vector<Pick> picks() const;
  [[nodiscard]] Value mode() const;

 private:
  struct Occurrences {
    uint64_t count = 0;
    TimeRange times = TimeRange::none();
  };

  [[nodiscard]] std::vector<std::pair<Value, Occurrences>> by_value() const;

  boost::unordered_flat_map<std::pair<ValueType, uint64_t>, Occurrences> numbers_;
  boost::unordered_flat_map<std::string, Occurrences> texts_;
  size_t text_bytes_ = 0;
};

}  // namespace weft
