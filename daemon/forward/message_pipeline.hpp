#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/forward/destination.hpp"

namespace weft::forward {

/// One request to a destination, and what it settles.
struct Message {
  std::string_view path;
  Source source;      ///< All its tables have this one's `via` and namespace.
  std::string space;  ///< At the destination.
  ByteWriter content;
  size_t entries = 0;  ///< Rows, or lists of labels.
  size_t unpacked_bytes = 0;
  std::set<TableName> tables;
  std::vector<std::function<void()>> cross_off;  ///< Each removes something from the backlog.
};

/// Gathers parts into messages, and sends one while the next is filled. Messages are settled in order, on the caller's
/// thread. Once a call has thrown, it must not be used again.
class MessagePipeline {
 public:
  /// Takes a message and how it went. It throws unless the message counts as delivered.
  using Settle = std::function<void(Message&, std::future<Destination::Receipt>)>;

  MessagePipeline(Destination& destination, std::stop_token stop, Settle settle)
      : destination_(destination), stop_(std::move(stop)), settle_(std::move(settle)) {}

  /// The message to append a part of `bytes` to: the open one, if that stays within `most_bytes`.
  Message& make_room(std::string_view path, const Source& source, const std::string& space, size_t bytes,
                     size_t most_bytes);
  /// Returns when all is settled.
  void finish();

 private:
  void send_open();
  void settle_sent();

  Destination& destination_;
  std::stop_token stop_;
  Settle settle_;
  std::optional<Message> open_;
  std::optional<Message> sent_;
  std::future<Destination::Receipt> receipt_;  ///< It waits for the request as it goes, so it comes after `sent_`.
};

}  // namespace weft::forward
