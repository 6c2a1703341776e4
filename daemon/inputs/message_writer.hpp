#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "daemon/services/services.hpp"
#include "ingest/reader.hpp"

namespace weft {

/// Stores messages that get no answer, many to a batch. One batch fills while the one before it is being synced; one
/// that the store cannot take is offered again, so order is kept. For one thread.
class MessageWriter {
 public:
  /// The sender's address, or the topic.
  using Source = std::variant<SocketAddress, std::string>;
  /// Copies those of the parsed readings that are to be stored.
  using Sieve = std::function<void(const Batch& parsed, Batch& kept)>;

  MessageWriter(Input input, Store& store, Services& services);
  /// Waits for the store to let go of the batch that it has.
  ~MessageWriter();

  /// `text` has room for `size + kTextPadding` bytes. Returns the time of its newest reading, or kMinTime.
  /// A message that is larger than any datagram is stored in parts, so that this may block as `settle` does.
  Time add(const WriteOptions& options, char* text, size_t size, const Source& source, const MessageOrigin& origin = {},
           const Sieve& sieve = {}, const std::stop_token& stop = {});
  /// Whether it holds all that it may, so the caller should stop receiving.
  [[nodiscard]] bool full() const { return filling_.size_bytes() >= most_bytes_; }
  /// Whether every message so far is on disk or refused.
  [[nodiscard]] bool settled() const { return filling_.empty() && writing_.empty(); }

  /// Collects the store's answer if it has come, and gives it the next batch if it is free. Never blocks.
  void advance();
  /// Blocks until it is settled. Gives up, and returns false, if the store refuses a batch after `stop`.
  bool settle(const std::stop_token& stop);

 private:
  struct Group {
    Batch batch;
    std::vector<std::pair<size_t, Source>> sources;  ///< Each with the row after its last.
    size_t topic_bytes = 0;

    [[nodiscard]] bool empty() const { return sources.empty(); }
    [[nodiscard]] size_t size_bytes() const {
      return batch.size_bytes() + topic_bytes + sources.size() * sizeof(sources[0]);
    }
  };

  /// Notes where the rows come from that have been added since the last call.
  void note_source(const Source& source);
  void collect(const WriteResult& result);

  Input input_;
  Store& store_;
  Services& services_;
  size_t most_bytes_;
  Reservation memory_;
  Group filling_;
  Group writing_;
  Batch unsieved_;
  bool gave_up_ = false;             ///< On the rest of a message, which must then never be acknowledged.
  std::future<WriteResult> answer_;  ///< Valid while the store has `writing_`.
  std::optional<std::chrono::steady_clock::time_point> retry_at_;
};

}  // namespace weft
