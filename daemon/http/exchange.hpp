#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "daemon/access/confined_store.hpp"
#include "daemon/handler/route.hpp"
#include "daemon/http/compressor.hpp"
#include "daemon/http/request_body.hpp"
#include "daemon/http/request_parser.hpp"

namespace weft {

/// What requests are served with.
struct ServerContext {
  Store& store;
  Services& services;
  const Gate& gate;
};

/// One request and its response, apart from the socket. Every request passes the gate here, and only here.
/// One thread at a time may use it, but `stop` may be called while another does.
class Exchange {
 public:
  /// `long_heads` bounds what all requests hold of URLs and headers that are longer than usual.
  Exchange(const ServerContext& context, MemoryPool& long_heads, const SocketAddress& peer,
           const std::function<void()>& wake);

  /// Finds the route and checks access, before any of the body is read. Throws `Error`.
  void admit(std::string_view head_text);
  /// Whether `admit` found a route. If not, the response is set.
  [[nodiscard]] bool routed() const { return route_ != nullptr; }
  [[nodiscard]] Lane lane() const { return route_->lane; }
  [[nodiscard]] RequestParser& parser() { return parser_; }
  [[nodiscard]] RequestBody& body() { return *body_; }

  /// On the route's lane, once the body is whole: runs the handler, and makes the response with its first piece.
  void run() noexcept;
  /// Carries on with a deferred response, which is over when `response().deferred` is null.
  void resume() noexcept;
  /// On the route's lane, unless `flow` is End: replaces the response's body with its next piece. Throws if the
  /// stream fails.
  void produce();
  /// Answers with the exception that is being handled.
  void refuse() noexcept;
  void refuse(int status, std::string_view message);
  void stop() { stop_.request_stop(); }
  /// Lets `run` be called again after `stop`.
  void forget_stop();

  [[nodiscard]] Response& response() { return response_; }
  /// What follows the latest piece.
  [[nodiscard]] Flow flow() const { return flow_; }
  /// Whether `run` found the memory for queries taken, and may be called again.
  [[nodiscard]] bool starved() const;

 private:
  void read_target(size_t head_bytes);
  void count_head(size_t bytes);
  [[nodiscard]] Grant identify() const;
  void admit_query();
  void pull();
  void begin_body();
  void encode();

  const ServerContext& context_;
  const SocketAddress& peer_;
  const std::function<void()>& wake_;
  Reservation head_memory_;
  size_t most_head_bytes_;
  RequestParser parser_;
  const Route* route_ = nullptr;
  bool is_write_ = false;  ///< Or meant as one, to judge by a request that has no route.
  std::string name_;
  Parameters parameters_;
  std::string password_;
  Grant grant_;
  ConfinedStore store_;
  std::optional<RequestBody> body_;
  std::stop_source stop_{std::nostopstate};
  std::optional<PoolUser> pool_user_;  ///< Outlives the response, and so its memory.
  Reservation handler_memory_;
  std::optional<Request> request_;
  bool tried_ = false;
  bool gave_up_waiting_ = false;

  Response response_;
  Flow flow_ = Flow::End;
  std::unique_ptr<Compressor> compressor_;
  std::string plain_piece_;
  Reservation pieces_memory_;
};

}  // namespace weft
