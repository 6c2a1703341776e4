#pragma once

#include <atomic>
#include <functional>

#include <boost/intrusive/list.hpp>

#include "daemon/http/exchange.hpp"
#include "daemon/http/lanes.hpp"
#include "daemon/http/timeouts.hpp"
#include "daemon/http/tls_context.hpp"
#include "daemon/system/descriptor.hpp"

namespace boost::asio {
class io_context;
}

namespace weft {

/// What the connections of all threads share.
struct ServerState {
  ServerContext context;
  Lanes lanes;
  MemoryPool unused_input{context.services.settings.memory_bytes / 16};
  MemoryPool long_heads{context.services.settings.memory_bytes / 16};  ///< Of the requests under way.
  // When a request last waited for memory. For a while after that, slow clients that hold some are sent away.
  std::atomic<Instant> bodies_wanted_at{};
  std::atomic<Instant> queries_wanted_at{};
  std::atomic<bool> draining = false;
};

/// One client. It lives on one thread, and has no timer of its own: its thread reviews it now and then.
class AcceptedConnection : public boost::intrusive::list_base_hook<> {
 public:
  /// The one that has been quiet for longest comes first.
  struct List : boost::intrusive::list<AcceptedConnection> {
    size_t writing = 0;  ///< How many wait for the store.
  };

  /// Serves `socket` until either side is done. The connection is in `list` until just before it calls `closed`.
  static void start(boost::asio::io_context& thread, List& list, ServerState& server, Descriptor socket,
                    const SocketAddress& peer, TlsContext tls, std::function<void()> closed);

  virtual ~AcceptedConnection() = default;

  // None of these ends a connection before it returns.

  /// Ends it if it has made no progress, holds memory that others wait for, or its client has left.
  virtual void review(Instant now) = 0;
  /// Ends it to make room for another, and returns true, if it is only waiting for its client.
  virtual bool evict() = 0;
  /// Ends it as soon as its work lets go.
  virtual void abort() = 0;
};

}  // namespace weft
