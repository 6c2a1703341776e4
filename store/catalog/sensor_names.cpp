#include "store/catalog/sensor_names.hpp"

#include <algorithm>
#include <numeric>

#include "store/disk/bytes.hpp"

namespace weft {
namespace {

constexpr size_t kFirstTextPageBytes = 256;
constexpr size_t kTextPageDoublings = 8;

uint32_t hash_of(std::string_view name) { return checksum(name); }

}  // namespace

SensorNames::SensorNames() : keys_(0, Hash{}, Equal{this}), sorted_(std::make_shared<std::vector<SensorId>>()) {}

SensorId SensorNames::add(std::string_view name) {
  const SensorId id = size();
  if (std::has_single_bit(id + 1)) shelves_[std::bit_width(id + 1) - 1] = std::make_unique<Sensor[]>(id + 1);
  if (name.size() >= free_text_.size()) {
    const size_t bytes = std::max(name.size(), kFirstTextPageBytes << std::min(text_pages_.size(), kTextPageDoublings));
    free_text_ = {text_pages_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get(), bytes};
  }
  at(id).name = free_text_.data();
  at(id).name_bytes = name.copy(free_text_.data(), name.size());
  free_text_ = free_text_.subspan(name.size());
  size_.store(id + 1, std::memory_order_release);
  const std::lock_guard guard(keys_mutex_);
  keys_.insert(Key{hash_of(name), id});
  return id;
}

std::optional<SensorId> SensorNames::find_as_writer(std::string_view name) const {
  const auto found = keys_.find(Probe{hash_of(name), name});
  return found == keys_.end() ? std::nullopt : std::optional(found->id);
}

SensorId SensorNames::guess(std::string_view name) const {
  const auto found = keys_.find(HashAlone{hash_of(name)});
  if (found == keys_.end()) return size();
  __builtin_prefetch(at(found->id).name);
  __builtin_prefetch(at(found->id).name + name.size());
  return found->id;
}

std::optional<SensorId> SensorNames::find(std::string_view name) const {
  const std::lock_guard guard(keys_mutex_);
  return find_as_writer(name);
}

std::shared_ptr<const std::vector<SensorId>> SensorNames::sorted() const {
  const std::lock_guard guard(sorted_mutex_);
  const std::vector<SensorId>& known = *sorted_;
  std::vector<SensorId> added(size() - known.size());
  if (added.empty()) return sorted_;

  const auto before = [this](SensorId left, SensorId right) { return name(left) < name(right); };
  std::iota(added.begin(), added.end(), known.size());
  std::ranges::stable_sort(added, before);
  auto merged = std::make_shared<std::vector<SensorId>>();
  merged->reserve(known.size() + added.size());
  auto rest = known.begin();
  for (const SensorId id : added) {
    // Gallops, so that one new sensor among a million costs few comparisons, and so does each of many.
    auto from = rest;
    ptrdiff_t stride = 1;
    for (; stride < known.end() - from && before(from[stride - 1], id); stride *= 2) from += stride;
    const auto place = std::lower_bound(from, from + std::min(stride, known.end() - from), id, before);
    merged->insert(merged->end(), rest, place);
    merged->push_back(id);
    rest = place;
  }
  merged->insert(merged->end(), rest, known.end());
  return sorted_ = std::move(merged);
}

}  // namespace weft
