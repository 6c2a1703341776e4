#include "daemon/services/live_feed.hpp"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

/// What a quiet stream holds: its request, its response and its place here.
constexpr size_t kListenerBytes = 4 * kKiB;
constexpr size_t kMostBehindBytes = 16 * kMiB;

}  // namespace

LiveFeed::Listener::Listener(LiveFeed& feed, Store& store, const QueryRequest& request, std::function<void()> wake)
    : feed_(feed), subscription_(store, request), wake_(std::move(wake)), in_share_(feed.share_), in_pool_(feed.pool_) {
  // The rest of the share is for events.
  if (feed_.share_.used_bytes() > feed_.share_.capacity_bytes() / 2 || !recount()) {
    fail(Fault::Unavailable, "the memory budget has no room for another live stream; close some, or raise `memory`");
  }
  const std::scoped_lock lock(feed_.mutex_);
  feed_.listeners_.push_back(this);
  feed_.heard_ = true;
}

LiveFeed::Listener::~Listener() {
  const std::scoped_lock lock(feed_.mutex_);
  std::erase(feed_.listeners_, this);
  feed_.heard_ = !feed_.listeners_.empty();
}

bool LiveFeed::Listener::recount() {
  if (!in_share_.try_resize(kListenerBytes + subscription_.size_bytes() + unsent_bytes_ + events_.size())) return false;
  in_pool_.force_resize(kListenerBytes + events_.size());  // The subscription and the piece count themselves there.
  return true;
}

LiveFeed::Taken LiveFeed::Listener::take(std::string& piece) {
  const std::scoped_lock lock(mutex_);
  std::exchange(events_, {}).swap(piece);  // Which frees the last piece, as assigning may not.
  const bool is_quiet = piece.empty() && unsent_bytes_ == 0;
  unsent_bytes_ = piece.size() > kListenerBytes / 2 ? piece.size() : 0;
  recount();
  if (unsent_bytes_ != 0) wake_();  // To be called again as soon as it is sent.
  if (lagged_) return Taken::Lagged;
  return is_quiet ? Taken::Quiet : Taken::Events;
}

void LiveFeed::Listener::hear(const Batch& batch, std::span<const RefusedRow> refused) {
  const std::scoped_lock lock(mutex_);
  if (lagged_) return;
  const size_t before = events_.size();
  const MemoryPool& share = feed_.share_;
  const size_t most_bytes =
      std::min({kMostBehindBytes, share.capacity_bytes() / 2, before + share.capacity_bytes() - share.used_bytes()});
  subscription_.append_events(batch, refused, most_bytes, events_);
  if (events_.size() == before) return;
  lagged_ = events_.size() > most_bytes || !recount();
  if (lagged_) {
    std::string().swap(events_);  // Its client may never read them, and others need the room.
    recount();
  }
  if (before == 0) wake_();
}

void LiveFeed::publish(const Batch& batch, std::span<const RefusedRow> refused) {
  if (!heard_) return;
  const std::shared_lock lock(mutex_);
  for (Listener* listener : listeners_) listener->hear(batch, refused);
}

}  // namespace weft
