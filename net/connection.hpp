#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <openssl/types.h>

#include "net/url.hpp"

namespace weft {

/// A server, and how to reach it.
struct Peer {
  Url url;
  std::string ca_file;  ///< Empty for the system's.
  std::chrono::milliseconds connect_patience;
  std::chrono::milliseconds patience;  ///< For any progress on a connection.
  std::string_view if_unreachable;     ///< What errors advise.
  std::string_view if_untrusted;
};

/// A blocking TCP or TLS connection.
class Connection {
 public:
  /// Throws Fault::Unavailable; or Fault::Invalid if the certificate is not to be trusted.
  explicit Connection(const Peer& peer);

  bool write(std::string_view bytes);
  /// 0 at the end, or on a failure.
  size_t read(std::span<char> bytes);
  /// Whether the last `read` or `write` failed for want of progress.
  [[nodiscard]] bool timed_out() const;
  /// Makes a `read` or `write` on another thread fail, and all later ones.
  void interrupt() const;

 private:
  void connect(const Peer& peer);
  void set_patience(std::chrono::milliseconds patience) const;
  void start_tls(const Peer& peer);

  std::unique_ptr<BIO, void (*)(BIO*)> stream_;
  int socket_ = -1;  ///< Belongs to `stream_`.
};

}  // namespace weft
