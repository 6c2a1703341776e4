#pragma once

#include <string>
#include <string_view>

#include "daemon/http/exchange.hpp"
#include "daemon/http/transport.hpp"

namespace weft {

/// Writes a connection's responses, each step as far as it can go without waiting. It copies no body, so an exchange
/// must live until its response is sent. One thread at a time may use it.
class Sender {
 public:
  Sender(Transport& transport, Activity& activity) : transport_(transport), activity_(activity) {}

  /// Queues `100 Continue`.
  void invite_body();
  /// Queues the response's head and first piece. Unless `may_go_on`, the head says that the connection will close.
  void begin(Exchange& exchange, bool may_go_on);
  /// Queues the end of a stream that is waiting.
  void end_stream();
  /// Sends what is queued.
  Wait flush() { return transport_.write(output_); }
  /// On the route's lane, with nothing queued: makes and sends the stream's next pieces, for a while, as long as the
  /// client keeps up. What it does not take stays queued.
  void stream(Exchange& exchange);

  /// Whether the last of the response has been queued.
  [[nodiscard]] bool finished() const { return finished_; }
  /// Whether closing now would leave the client with part of a response.
  [[nodiscard]] bool cut_short() const { return !finished_ || output_ != Transport::Output{}; }
  /// Whether the head let the client send another request.
  [[nodiscard]] bool goes_on() const { return goes_on_; }

 private:
  /// How the client can tell where a body ends.
  enum class Framing { Length, Chunks, Close };

  void write_head(const Response& response, std::string_view connection);
  void queue(std::string& piece, bool last);

  Transport& transport_;
  Activity& activity_;
  std::string head_;  ///< Of the response, or of a chunk.
  Transport::Output output_;
  Framing framing_ = Framing::Length;
  bool finished_ = true;
  bool goes_on_ = false;
};

}  // namespace weft
