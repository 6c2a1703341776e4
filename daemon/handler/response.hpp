#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "query/output/json_writer.hpp"
#include "store/model/error.hpp"

namespace weft {

struct Route;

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
  /// Whether, in place of a wake, the next `resume` awaits `take_long_step` on `Lane::Parse`.
  [[nodiscard]] virtual bool has_long_step() const { return false; }
  virtual void take_long_step() noexcept {}
};

using JsonMembers = std::function<void(JsonWriter&)>;

inline Response no_content() { return {.status = 204}; }
/// 200, with one JSON object.
Response json_response(const JsonMembers& write_members);

int status_of(Fault fault);
/// `{"error":message}`, with the headers that the status calls for. `route` is null if the request has none.
Response error_response(const Route* route, int status, std::string_view message, const JsonMembers& more = {});

}  // namespace weft
