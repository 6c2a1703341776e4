#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "net/peer.hpp"

namespace weft {

/// One HTTP request, and its reply as it arrives. Redirects are not followed. One thread at a time may use it.
/// Throws Fault::Unavailable if there is no reply or it breaks off, and Fault::Invalid for an untrusted certificate.
class RoundTrip {
 public:
  struct Request {
    std::string_view method;
    std::string_view target;           ///< What follows the peer's URL, already encoded. It is sent as it is.
    std::vector<std::string> headers;  ///< Each as `Name: value`.
    std::string_view body;
    std::optional<std::chrono::milliseconds> patience;  ///< In place of the peer's.
    std::stop_token stop;
  };

  /// Returns with the reply's head. If the server has closed a kept connection, the request is sent again on a new one.
  /// `peer` must outlive this.
  RoundTrip(Peer& peer, const Request& request);
  ~RoundTrip();

  [[nodiscard]] unsigned status() const;
  /// Empty if the reply has none.
  [[nodiscard]] std::string header(const char* name) const;
  [[nodiscard]] unsigned retry_after_seconds() const;
  /// More of the body, which lasts until the next call. Empty at the end.
  std::string_view read();
  /// The rest of the body, cut short at `most_bytes`.
  std::string read_all(size_t most_bytes);

 private:
  class Transfer;
  std::unique_ptr<Transfer> transfer_;
};

}  // namespace weft
