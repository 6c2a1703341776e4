#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "query/subscription.hpp"

namespace weft {

/// Tells the clients of /v1/live of each batch that is stored. Thread-safe.
class LiveFeed {
 public:
  enum class Taken {
    Events,  ///< Perhaps none.
    Quiet,   ///< Nothing has happened since the last time.
    Lagged,  ///< Events were lost for being taken too slowly.
  };

  /// Hears the feed for as long as it lives.
  class Listener {
   public:
    /// `wake` is called, on any thread, when there is something new to take. Throws Fault::Unavailable if there are
    /// too many listeners.
    Listener(LiveFeed& feed, Store& store, const QueryRequest& request, std::function<void()> wake);
    ~Listener();

    /// Replaces `piece`, which has been sent, with the events since the last call.
    Taken take(std::string& piece);

   private:
    friend class LiveFeed;
    void hear(const Batch& batch, std::span<const RefusedRow> refused);
    /// Counts `events_` as it is now. False if the feed's share has no room for it.
    bool recount();

    LiveFeed& feed_;
    Subscription subscription_;
    std::function<void()> wake_;
    std::mutex mutex_;
    std::string events_;
    size_t unsent_bytes_ = 0;  ///< Of a large piece that was taken.
    Reservation in_share_;
    Reservation in_pool_;
    bool lagged_ = false;
  };

  /// Listeners stay for long, so together they may hold only half of `queries`.
  explicit LiveFeed(MemoryPool& queries) : pool_(queries), share_(queries.capacity_bytes() / 2) {}

  void publish(const Batch& batch, std::span<const RefusedRow> refused);

 private:
  MemoryPool& pool_;
  MemoryPool share_;
  std::shared_mutex mutex_;
  std::vector<Listener*> listeners_;
  std::atomic<bool> heard_ = false;  ///< Saves writers the lock when no one listens.
};

}  // namespace weft
