#pragma once

#include <chrono>
#include <cstddef>
#include <future>
#include <initializer_list>
#include <optional>
#include <stop_token>
#include <thread>

#include "daemon/forward/journal.hpp"
#include "daemon/forward/message_pipeline.hpp"
#include "daemon/forward/sender_status.hpp"

namespace weft::forward {

/// Sends one destination what its queue owes, on a thread of its own. It reads that from the store as it is by then,
/// and has one request under way at a time, so the last value of each cell is the last to arrive. Thread-safe.
class Sender {
 public:
  /// All must outlive it.
  Sender(Store& store, Journal& journal, ForwardQueue& queue, MemoryBudget& budget);

  /// The age of the oldest arrival that is still owed.
  [[nodiscard]] Duration lag() const;
  [[nodiscard]] const SenderStatus& status() const { return status_; }

 private:
  using Instant = std::chrono::steady_clock::time_point;
  /// One turn at a part of the queue.
  struct Turn {
    Backlog& backlog;
    MessagePipeline pipeline;
    Instant deadline;
  };
  using TableStep = void (Sender::*)(Turn&, const Source&, TableBacklog&, const TableView&);

  void run();
  void wait_for_work(Instant earliest);
  void send_round();
  void take_turn(Backlog& backlog, std::initializer_list<TableStep> steps);
  void visit_table(Turn& turn, const Source& source, TableBacklog& table, TableStep step);
  void expand_sweep(Turn& turn, const Source& source, TableBacklog& table, const TableView& view);
  void send_readings(Turn& turn, const Source& source, TableBacklog& table, const TableView& view);
  void send_labels(Turn& turn, const Source& source, TableBacklog& table, const TableView& view);
  void settle(Message& message, std::future<Destination::Receipt> answer);

  Store& store_;
  Journal& journal_;
  ForwardQueue& queue_;
  Destination destination_;
  SenderStatus status_;
  const size_t usual_message_bytes_;
  size_t message_bytes_;  ///< Less than usual, once the destination has found one too large.
  Reservation memory_;
  std::optional<DaemonId> destination_id_;  ///< Known while the connection works.
  size_t delivered_bytes_ = 0;              ///< Since the journal was last told of much progress.
  bool has_swept_ = false;                  ///< Likewise.
  std::stop_token stop_;
  std::jthread thread_;
};

}  // namespace weft::forward
