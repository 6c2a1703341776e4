#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "net/url.hpp"

namespace weft {

/// An HTTP server, and the connections to it that are idle. Thread-safe. `RoundTrip` speaks to it.
class Peer {
 public:
  struct Options {
    Url url;
    std::string ca_file;  ///< Empty for the system's.
    std::string user;     ///< If there is one, it is sent with the password, as Basic authentication.
    std::string password;
    /// If set, requests are signed with the user and password in place of that. As libcurl takes it:
    /// `aws:amz:REGION:SERVICE`.
    std::string signature_scope;
    /// Whether to ignore `http_proxy`, `https_proxy` and `all_proxy`. For loopback they always are.
    bool is_direct = false;
    std::chrono::milliseconds connect_patience;
    std::chrono::milliseconds patience;  ///< For any progress on a connection.
    std::string_view if_unreachable;     ///< What errors advise.
    std::string_view if_untrusted;
  };

  /// Connects when first used.
  explicit Peer(Options options);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const std::string& url() const { return options_.url.text; }

 private:
  friend class RoundTrip;

  /// A libcurl multi handle, which keeps the socket of its last transfer open.
  using Connection = std::shared_ptr<void>;

  Connection take();
  void keep(Connection connection);

  Options options_;
  std::mutex mutex_;
  std::vector<Connection> idle_;
};

}  // namespace weft
