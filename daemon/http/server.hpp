#pragma once

#include <memory>
#include <vector>

#include "daemon/http/exchange.hpp"
#include "daemon/http/tls_context.hpp"
#include "daemon/system/sockets.hpp"

namespace weft {

/// Serves the route table on its own threads, from construction until `stop`.
class HttpServer {
 public:
  /// `tls` may be null.
  HttpServer(std::vector<Listener> listeners, const ServerContext& context, TlsContext tls);
  /// Call `stop` first. Destroy the store in between, as its threads may still be leaving a write's completion.
  ~HttpServer();

  /// For connections that come after this.
  void use_certificate(TlsContext tls);
  /// Whether every network thread has turned its loop since the last call. Never blocks.
  [[nodiscard]] bool responsive();
  /// Accepts no more, lets the requests under way finish for a while, and returns when every connection has ended.
  void stop();

 private:
  class Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace weft
