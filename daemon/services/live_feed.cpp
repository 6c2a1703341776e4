#include "daemon/services/live_feed.hpp"

#include <algorithm>

namespace weft {

LiveFeed::Listener::Listener(LiveFeed& feed, Store& store, const QueryRequest& request, std::function<void()> wake)
    : feed_(feed),
      subscription_(store, request),
      wake_(std::move(wake)),
      most_bytes_(std::min(request.resources.memory->capacity_bytes() / 4, 16 * kMiB)),
      memory_(*request.resources.memory) {
  const std::scoped_lock lock(feed_.mutex_);
  feed_.listeners_.push_back(this);
  feed_.heard_ = true;
}

LiveFeed::Listener::~Listener() {
  const std::scoped_lock lock(feed_.mutex_);
  std::erase(feed_.listeners_, this);
  feed_.heard_ = !feed_.listeners_.empty();
}

bool LiveFeed::Listener::take(std::string& out) {
  const std::scoped_lock lock(mutex_);
  out += std::string(std::move(events_));  // Which frees them, as `clear` alone would not.
  events_.clear();
  memory_.force_resize(0);
  return !lagged_;
}

void LiveFeed::Listener::hear(const Batch& batch, std::span<const RefusedRow> refused) {
  const std::scoped_lock lock(mutex_);
  if (lagged_) return;
  const size_t before = events_.size();
  subscription_.append_events(batch, refused, events_);
  if (events_.size() == before) return;
  lagged_ = events_.size() > most_bytes_ || !memory_.try_resize(events_.size());
  if (lagged_) events_ = events_.substr(0, before);
  if (before == 0) wake_();
}

void LiveFeed::publish(const Batch& batch, std::span<const RefusedRow> refused) {
  if (!heard_) return;
  const std::shared_lock lock(mutex_);
  for (Listener* listener : listeners_) listener->hear(batch, refused);
}

}  // namespace weft
