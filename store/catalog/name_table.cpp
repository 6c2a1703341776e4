#include "store/catalog/name_table.hpp"

#include <algorithm>

#include "store/disk/bytes.hpp"

namespace weft {
namespace {

constexpr size_t kFirstTextPageBytes = 256;
constexpr size_t kTextPageDoublings = 8;
/// What a name costs in the hash table and the sorted list, with their slack.
constexpr size_t kLookUpBytes = 32;

uint32_t hash_of(std::string_view name) { return checksum(name); }

}  // namespace

template <CatalogId Id>
NameTable<Id>::NameTable() : keys_(0, Hash{}, Equal{this}), sorted_(std::make_shared<std::vector<Id>>()) {}

template <CatalogId Id>
void NameTable<Id>::extend(uint32_t limit) {
  if (limit <= id_limit()) return;
  for (int shelf = std::bit_width(limit) - 1; shelf >= 0 && !shelves_[shelf]; --shelf) {
    // The system gives zeroed pages only when they are written to, so long gaps take no memory.
    shelves_[shelf].reset(static_cast<Entry*>(std::calloc(size_t{1} << shelf, sizeof(Entry))));
    if (!shelves_[shelf]) throw std::bad_alloc();
  }
  id_limit_.store(limit, std::memory_order_release);
}

template <CatalogId Id>
void NameTable<Id>::add(Id id, std::string_view name) {
  extend(number_of(id) + 1);
  if (name.size() >= free_text_.size()) {
    const size_t bytes = std::max(name.size(), kFirstTextPageBytes << std::min(text_pages_.size(), kTextPageDoublings));
    free_text_ = {text_pages_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get(), bytes};
    text_bytes_ += bytes;
  }
  Entry& entry = at(number_of(id));
  entry.name = free_text_.data();
  entry.name_bytes = name.copy(free_text_.data(), name.size());
  free_text_ = free_text_.subspan(name.size());
  at(size()).added = id;
  size_.store(size() + 1, std::memory_order_release);
  const std::lock_guard guard(keys_mutex_);
  keys_.insert(Key{hash_of(name), id});
}

template <CatalogId Id>
Id NameTable<Id>::next_id() {
  while (has(Id{next_id_})) ++next_id_;
  return Id{next_id_};
}

template <CatalogId Id>
void NameTable<Id>::hold_gaps_below(uint32_t limit) {
  extend(limit);
  next_id_ = id_limit();
}

template <CatalogId Id>
void NameTable<Id>::release_gaps() {
  uint32_t limit = id_limit();
  while (limit > 0 && !has(Id{limit - 1})) --limit;
  id_limit_.store(limit, std::memory_order_release);
  next_id_ = 0;
}

template <CatalogId Id>
std::optional<Id> NameTable<Id>::find_as_writer(std::string_view name) const {
  const auto found = keys_.find(Probe{hash_of(name), name});
  return found == keys_.end() ? std::nullopt : std::optional(found->id);
}

template <CatalogId Id>
Id NameTable<Id>::guess(std::string_view name) const {
  const auto found = keys_.find(HashAlone{hash_of(name)});
  if (found == keys_.end()) return Id{id_limit()};
  const char* const text = at(number_of(found->id)).name;
  __builtin_prefetch(text);
  __builtin_prefetch(text + name.size());
  return found->id;
}

template <CatalogId Id>
size_t NameTable<Id>::size_bytes() const {
  return text_bytes_ + size() * kLookUpBytes + id_limit() * sizeof(Entry);
}

template <CatalogId Id>
std::optional<Id> NameTable<Id>::find(std::string_view name) const {
  const std::lock_guard guard(keys_mutex_);
  return find_as_writer(name);
}

template <CatalogId Id>
std::vector<Id> NameTable<Id>::ids() const {
  std::vector<Id> all(size());
  for (uint32_t earlier = 0; earlier < all.size(); ++earlier) all[earlier] = added_after(earlier);
  if (!std::ranges::is_sorted(all)) std::ranges::sort(all);
  return all;
}

template <CatalogId Id>
std::shared_ptr<const std::vector<Id>> NameTable<Id>::sorted() const {
  const std::lock_guard guard(sorted_mutex_);
  const std::vector<Id>& known = *sorted_;
  std::vector<Id> added(size() - known.size());
  if (added.empty()) return sorted_;

  const auto before = [this](Id left, Id right) { return name(left) < name(right); };
  for (size_t each = 0; each < added.size(); ++each) added[each] = added_after(known.size() + each);
  std::ranges::stable_sort(added, before);
  auto merged = std::make_shared<std::vector<Id>>();
  merged->reserve(known.size() + added.size());
  auto rest = known.begin();
  for (const Id id : added) {
    // Gallops, so that one new name among a million costs few comparisons, and so does each of many.
    auto from = rest;
    ptrdiff_t stride = 1;
    for (; stride < known.end() - from && before(from[stride - 1], id); stride *= 2) from += stride;
    const auto position = std::lower_bound(from, from + std::min(stride, known.end() - from), id, before);
    merged->insert(merged->end(), rest, position);
    merged->push_back(id);
    rest = position;
  }
  merged->insert(merged->end(), rest, known.end());
  return sorted_ = std::move(merged);
}

template class NameTable<SensorId>;
template class NameTable<ColumnId>;

}  // namespace weft
