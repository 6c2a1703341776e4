#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "daemon/forward/backlog.hpp"
#include "daemon/forward/stream_order.hpp"
#include "store/model/memory_budget.hpp"
#include "store/store.hpp"

namespace weft::forward {

class Journal;
class Sender;

/// A daemon's part in forwarding, as a sender and as a receiver. Thread-safe.
class Forwarding {
 public:
  /// Starts a sender for each `[[forward]]` table. All must outlive it.
  Forwarding(Store& store, const Settings& settings, MemoryBudget& budget);
  ~Forwarding();

  /// The store to use for what has come by `via`. With no `[[forward]]` table it is the store itself.
  [[nodiscard]] std::shared_ptr<Store> store_for(Via via);
  /// 0 if it forwards nothing.
  [[nodiscard]] DaemonId daemon() const;
  [[nodiscard]] StreamOrder& stream_order() { return stream_order_; }

  /// For /health: a sentence each.
  [[nodiscard]] std::vector<std::string> problems() const;
  void add_metrics(std::vector<StoreMetric>& metrics) const;

 private:
  Store& store_;
  StreamOrder stream_order_;
  std::unique_ptr<Journal> journal_;
  std::vector<std::unique_ptr<Sender>> senders_;
};

}  // namespace weft::forward
