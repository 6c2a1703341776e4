#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "daemon/access/confined_store.hpp"
#include "daemon/services/services.hpp"
#include "ingest/text/padded_text.hpp"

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
  ConfinedStore& store;  ///< Confined to what `grant` allows.
  Services& services;
  Reservation& memory;                ///< Of the budget's `queries`. See `reserve`.
  std::stop_token stop;               ///< Requested when the client leaves, or the daemon stops.
  const std::function<void()>& wake;  ///< For `Deferred` and `Flow::Waiting`. Any thread may call it.
};

/// Counts what a handler is about to make of the parameters or the body, until the response ends. It may wait, so it
/// is not for `Lane::Network`. Throws as `Reservation::resize` does.
void reserve(const Request& request, size_t bytes);

/// About what a URL's query or a form takes once it is decoded and its values are copied out.
size_t decoded_form_bytes(std::string_view form);

}  // namespace weft
