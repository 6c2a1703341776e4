#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/access/gate.hpp"
#include "daemon/inputs/services.hpp"
#include "ingest/text/padded_text.hpp"

// A route is a row of a table and a handler that needs no socket. To add some, write a file with an `add_*_routes`
// function and name that in route_table.hpp and route_table.cpp.

namespace weft {

/// The request line, and the header fields that Weft reads. Each is empty when absent.
struct RequestHead {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string authorization;
  std::string content_type;
  std::string content_encoding;
  std::string accept;
  std::string accept_encoding;
  std::string expect;
};

struct Route;

/// It outlives the response, and any stream or deferred answer in that.
struct Request {
  const Route& route;
  const RequestHead& head;
  const SocketAddress& peer;
  std::string_view name;         ///< What stood for the `{placeholder}` in the route's path, decoded.
  const Parameters& parameters;  ///< The URL's, less the credentials `u` and `p`.
  PaddedText body;               ///< Whole, and inflated.
  const Grant& grant;
  Store& store;  ///< Confined to what `grant` allows.
  Services& services;
  std::stop_token stop;               ///< Requested when the client leaves, or the daemon stops.
  const std::function<void()>& wake;  ///< For `Deferred` and `Flow::Waiting`. Any thread may call it.
};

enum class Flow {
  More,
  Waiting,  ///< Send this piece, and ask again after `Request::wake`, or after a quiet while.
  End,
};

class Deferred;

struct Response {
  int status = 200;
  std::string_view content_type;
  std::string body;
  std::string headers;  ///< Whole lines, each ending in CRLF.
  /// If set, it appends the body piece by piece, on the route's lane. If it throws for the first piece, that is the
  /// answer; later, the connection is broken.
  std::function<Flow(std::string& piece)> stream;
  /// If set, it gives the real response. For `Lane::Network` only.
  std::unique_ptr<Deferred> deferred;
};

/// Work that waits without holding a thread.
class Deferred {
 public:
  virtual ~Deferred() = default;
  /// Called at once, and then after each `Request::wake`, until it answers or throws.
  virtual std::optional<Response> resume() = 0;
};

/// Where a handler runs. Each lane has its own threads, so that no kind of work waits behind another.
enum class Lane {
  Network,  ///< On the connection's thread: it must never block.
  Query,
  Change,
  Maintenance,
};

struct Route {
  std::string_view method;  ///< GET serves HEAD too.
  std::string_view path;    ///< It may end in a `{placeholder}`, which takes the rest of the path.
  Need need;
  Lane lane;
  /// Throws `Error` to refuse. On `Lane::Query`, it may be run again if it found no memory.
  Response (*handle)(const Request&);
  /// Any other is refused before the handler runs. If absent, that is left to the handler.
  std::optional<std::vector<std::string_view>> parameters;
  bool takes_readings = false;  ///< Its body may be large, and its refusals are listed in /v1/rejects.
  bool influx = false;          ///< Its errors also carry the keys that InfluxDB's clients read.
  bool rehearses = false;       ///< It stores none of the readings that it takes, so its refusals are not listed.
};

}  // namespace weft
