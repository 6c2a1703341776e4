#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "daemon/alerts/notice.hpp"
#include "daemon/alerts/receiver.hpp"
#include "store/model/memory_budget.hpp"

namespace weft::alerting {

/// The notices that one receiver is owed, and when to send them. Each alert has its own queue, so that neither its
/// flood nor its refused message holds up another's. Thread-safe.
class Outbox {
 public:
  struct Status {
    size_t waiting = 0;
    uint64_t delivered = 0;
    uint64_t dropped = 0;
    uint64_t failures = 0;
    std::string problem;
  };

  Outbox(MemoryPool& pool, size_t most_bytes) : most_bytes_(most_bytes), memory_(pool) {}

  /// Also ends any wait after a failure, which new settings may have mended.
  void configure(Duration group_wait, size_t most_bytes);
  /// False if others had to be dropped to make room.
  bool add(std::vector<Notice> notices);
  void remove(const std::string& alert, std::span<const uint64_t> ids);
  [[nodiscard]] std::vector<Notice> notices() const;
  [[nodiscard]] Status status() const;

  /// Waits until a message is due. Nothing after a stop. Its notices stay until `succeed`.
  std::optional<Message> next(const std::stop_token& stop);
  void succeed(const Message& message);
  void fail(const Message& message, const DeliveryFailure& failure);

 private:
  using Instant = std::chrono::steady_clock::time_point;
  using Span = std::chrono::nanoseconds;

  struct Retry {
    std::string problem;
    Span pause{};
    Instant at;
  };
  struct Queue {
    std::map<uint64_t, Notice> notices;
    Retry retry;
    Instant busy_until;       ///< Each notice that is sent alone moves it on.
    uint64_t grouped_to = 0;  ///< Notices up to this id are sent as groups.
    Span rest{};              ///< After the latest groups.
    Instant rests_until;
  };

  Message message_from(Queue& queue, Instant now) const;
  void erase(Queue& queue, std::span<const uint64_t> ids);
  void make_room();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t changes_ = 0;
  Span group_wait_{};
  size_t most_bytes_;
  Reservation memory_;
  std::map<std::string, Queue> queues_;  ///< By alert.
  Retry retry_;
  Status counts_;
};

}  // namespace weft::alerting
