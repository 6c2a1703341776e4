#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "net/peer.hpp"
#include "store/model/parameters.hpp"

namespace weft {

using Receiver = std::function<void(std::string_view)>;

struct HttpCall {
  std::string_view method;
  std::string path;  ///< Any name in it has been through `path_segment`.
  Parameters parameters;
  std::string_view body;
  /// If set, gets a successful reply's body as it arrives, in place of `HttpReply::body`.
  Receiver receive;
};

struct HttpReply {
  unsigned status = 0;
  std::string body;
  unsigned retry_after_seconds = 0;

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
};

std::string path_segment(std::string_view name);
/// Passes on each whole line of what it receives.
Receiver line_by_line(Receiver receive_line);

/// Calls the daemon over one kept connection.
class HttpClient {
 public:
  /// Uses the arguments `url` and `ca`, and the token in WEFT_TOKEN. Connects when first called.
  explicit HttpClient(const Parameters& arguments);

  /// Throws Fault::Unavailable if there is no whole reply.
  HttpReply send(const HttpCall& call);
  /// The body of a successful reply. Throws the daemon's error for any other.
  std::string call(const HttpCall& call);

  [[nodiscard]] const std::string& url() const { return peer_.url(); }

 private:
  Peer peer_;
  std::vector<std::string> headers_;
};

}  // namespace weft
