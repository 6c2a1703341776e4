#include "store/local/segment/index_cache.hpp"

namespace weft {
namespace {

size_t size_bytes(const BlockIndex& index) { return 256 + index.size() * sizeof(BlockEntry); }

}  // namespace

std::shared_ptr<const BlockIndex> IndexCache::get(const Segment& segment, KeyOrder order) {
  const Key key{segment.files->number(), order, segment.copies[order].offset};
  std::unique_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }
  lock.unlock();
  auto index = std::make_shared<const BlockIndex>(read_index(segment, order));
  lock.lock();
  if (by_key_.contains(key)) return index;
  by_key_[key] = entries_.emplace(entries_.begin(), key, index);
  size_t bytes = memory_.bytes() + size_bytes(*index);
  for (; bytes > most_bytes_; entries_.pop_back()) {
    bytes -= size_bytes(*entries_.back().second);
    by_key_.erase(entries_.back().first);
  }
  memory_.force_resize(bytes);
  return index;
}

}  // namespace weft
