#include "query/pipeline/rank_states.hpp"

#include <algorithm>
#include <cmath>

namespace weft {

void Samples::add(const Cells& cells) {
  if (cells.type == ValueType::String) return;
  for (size_t cell = 0; cell < cells.size(); ++cell) all.push_back(Sample::of(cells, cell));
}

const Sample* Samples::percentile(double percent) {
  const auto count = static_cast<double>(all.size());
  const double rank = std::floor(count * percent / 100 + 0.5);
  if (rank < 1 || rank > count) return nullptr;
  const auto sample = all.begin() + static_cast<ptrdiff_t>(rank) - 1;
  std::ranges::nth_element(all, sample, Rank<false>());
  return &*sample;
}

void Tally::add(const Cells& cells) {
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    const Value value = cells.value(cell);
    Occurrences& seen =
        cells.type == ValueType::String ? texts_[std::string(value.text)] : numbers_[{value.type, value.bits}];
    if (seen.count++ == 0) text_bytes_ += value.text.size();
    seen.times.extend({cells.time(cell), cells.time(cell)});
  }
}

size_t Tally::heap_bytes() const {
  return numbers_.bucket_count() * sizeof(decltype(numbers_)::value_type) +
         texts_.bucket_count() * sizeof(decltype(texts_)::value_type) + text_bytes_;
}

std::vector<Pick> Tally::picks() const {
  std::vector<Pick> picks;
  picks.reserve(size());
  for (const auto& [value, seen] : by_value()) picks.push_back({seen.times.first, value});
  std::ranges::stable_sort(picks, {}, &Pick::time);
  return picks;
}

/// Ties are settled as InfluxDB settles them in small buckets. If no value repeats, the least wins.
Value Tally::mode() const {
  const auto values = by_value();
  if (values.empty()) return {};
  const auto* best = values.data();
  for (const auto& other : values) {
    const Occurrences& seen = other.second;
    const bool wins_tie =
        other.first.type == ValueType::Bool || (seen.count > 1 && seen.times.first <= best->second.times.last);
    if (seen.count > best->second.count || (seen.count == best->second.count && wins_tie)) best = &other;
  }
  return best->first;
}

std::vector<std::pair<Value, Tally::Occurrences>> Tally::by_value() const {
  std::vector<std::pair<Value, Occurrences>> values;
  values.reserve(size());
  for (const auto& [number, seen] : numbers_) values.emplace_back(Value{number.first, number.second}, seen);
  for (const auto& [text, seen] : texts_) values.emplace_back(Value::of_string(text), seen);
  std::ranges::sort(values, [](const auto& left, const auto& right) {
    const auto order = compare(left.first, right.first);
    return std::is_lt(order) || (!std::is_gt(order) && left.first.type < right.first.type);
  });
  return values;
}

}  // namespace weft
