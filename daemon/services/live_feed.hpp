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
  /// Hears the feed for as long as it lives.
  class Listener {
   public:
    /// `wake` is called, on any thread, when there is something new to take.
    Listener(LiveFeed& feed, Store& store, const QueryRequest& request, std::function<void()> wake);
    ~Listener();

    /// Appends the events since the last call. Returns false if later ones were lost for being taken too slowly.
    bool take(std::string& out);

   private:
    friend class LiveFeed;
    void hear(const Batch& batch, std::span<const RefusedRow> refused);

    LiveFeed& feed_;
    Subscription subscription_;
    std::function<void()> wake_;
    size_t most_bytes_;
    std::mutex mutex_;
    std::string events_;
    Reservation memory_;
    bool lagged_ = false;
  };

  void publish(const Batch& batch, std::span<const RefusedRow> refused);

 private:
  std::shared_mutex mutex_;
  std::vector<Listener*> listeners_;
  std::atomic<bool> heard_ = false;  ///< Saves writers the lock when no one listens.
};

}  // namespace weft
