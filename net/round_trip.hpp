#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>

#include "net/connection.hpp"

namespace weft {

/// One HTTP request, and its reply as it arrives. Throws Fault::Unavailable if there is none, or it breaks off.
class RoundTrip {
 public:
  struct Request {
    std::string_view method;
    std::string_view target;   ///< What follows the peer's URL.
    std::string_view headers;  ///< Each with its line end.
    std::string_view body;
    std::stop_token stop;
  };

  /// Returns with the reply's head. If the server has closed `kept`, the request is sent again on a new connection.
  RoundTrip(const Peer& peer, std::optional<Connection> kept, const Request& request);
  ~RoundTrip();

  [[nodiscard]] unsigned status() const;
  [[nodiscard]] unsigned retry_after_seconds() const;
  /// More of the body, which lasts until the next call. Empty at the end.
  std::string_view read();
  /// The connection, if it is fit for another request.
  std::optional<Connection> release();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
