#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <openssl/types.h>

namespace weft {

struct Address {
  std::string host;  ///< An IPv6 address has its brackets.
  std::string port;
  bool tls = false;
  std::string ca_file;  ///< Empty for the system's.
};

/// A blocking TCP or TLS connection, which gives up after some minutes without progress.
class Connection {
 public:
  /// Throws Fault::Unavailable; or Fault::Invalid if the certificate is not to be trusted.
  explicit Connection(const Address& address);

  bool write(std::string_view bytes);
  /// 0 at the end, or on a failure.
  size_t read(std::span<char> bytes);

 private:
  void start_tls(const Address& address);

  std::unique_ptr<BIO, void (*)(BIO*)> stream_;
};

}  // namespace weft
