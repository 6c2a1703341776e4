#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "daemon/http/tls_context.hpp"

namespace weft {

/// What has to happen before a step can be tried again.
enum class Wait {
  Nothing,  ///< The step is done.
  Readable,
  Writable,
  Room,    ///< Others give memory back.
  Turn,    ///< The thread's other connections run.
  Closed,  ///< It never can be.
};

/// The bytes of one connection, in the clear or through TLS. It never blocks, and holds no buffer while idle,
/// where Asio's TLS stream holds 34 KiB. Unlike an Asio socket's, its writes may come from any one thread at a time.
class Transport {
 public:
  struct Read {
    size_t bytes;
    Wait wait;  ///< Nothing if there are bytes.
  };
  using Output = std::array<std::string_view, 2>;

  /// `socket` stays the caller's.
  Transport(int socket, TlsContext tls);

  /// Throws Fault::Invalid, and goes on in the clear, if a TLS port is spoken to in plain HTTP.
  Read read(std::span<char> room);
  /// Takes what it sends from the front of `output`.
  Wait write(Output& output);
  /// Tells the client that nothing more will be sent.
  void finish();
  /// Makes closing a reset, so that what was cut short cannot look whole.
  void abort() const;

  /// Whether `read` has bytes that the socket will not signal.
  [[nodiscard]] bool has_buffered_input() const;
  /// About how many bytes `read` could give now.
  [[nodiscard]] size_t waiting_bytes() const;
  [[nodiscard]] bool client_left() const;
  /// In both directions.
  [[nodiscard]] uint64_t moved_bytes() const { return moved_bytes_; }

 private:
  struct Free {
    void operator()(SSL* session) const;
  };

  Read read_tls(std::span<char> room);
  Wait after_tls_failure();

  int socket_;
  TlsContext tls_;  ///< Until the client's first bytes start a session.
  std::unique_ptr<SSL, Free> session_;
  uint64_t moved_bytes_ = 0;
};

}  // namespace weft
