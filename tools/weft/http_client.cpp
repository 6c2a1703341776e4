#include "tools/weft/http_client.hpp"

#include <cstdlib>
#include <utility>

#include "ingest/text/text.hpp"
#include "net/round_trip.hpp"
#include "store/model/error.hpp"
#include "tools/weft/answers.hpp"

namespace weft {
namespace {

constexpr std::chrono::minutes kPatience{10};

Peer::Options daemon_in(const Parameters& arguments) {
  std::string text(arguments.one("url").value_or("http://127.0.0.1:8686"));
  if (text.find("://") == std::string::npos) text.insert(0, "http://");
  const auto url = Url::parse(text);
  if (!url) fail(Fault::Invalid, "the URL must be http://HOST:PORT or https://HOST:PORT; a token goes in WEFT_TOKEN");
  return {.url = *url,
          .ca_file = std::string(arguments.one("ca").value_or("")),
          .connect_patience = kPatience,
          .patience = kPatience,
          .if_unreachable = "start weftd, or check --url",
          .if_untrusted = "check the host in --url, or name its authority with --ca"};
}

}  // namespace

std::string path_segment(std::string_view name) {
  Parameters one;
  one.add("", std::string(name));
  return one.to_form().substr(1);
}

Receiver line_by_line(Receiver receive_line) {
  return [receive_line = std::move(receive_line), text = std::string()](std::string_view more) mutable {
    text += more;
    size_t start = 0;
    for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      receive_line(std::string_view(text).substr(start, end - start));
    }
    text.erase(0, start);
  };
}

HttpClient::HttpClient(const Parameters& arguments) : peer_(daemon_in(arguments)) {
  const char* variable = std::getenv("WEFT_TOKEN");
  const std::string_view token = trimmed(variable == nullptr ? "" : variable);
  if (!fits_in_header(token)) fail(Fault::Invalid, "WEFT_TOKEN holds characters that no token has");
  if (!token.empty()) headers_.push_back(fmt::format("Authorization: Bearer {}", token));
}

HttpReply HttpClient::send(const HttpCall& call) {
  const std::string query = call.parameters.to_form();
  const std::string target = query.empty() ? call.path : call.path + "?" + query;
  RoundTrip trip(peer_, {call.method, target, headers_, call.body});
  HttpReply reply{.status = trip.status(), .retry_after_seconds = trip.retry_after_seconds()};
  for (std::string_view piece; !(piece = trip.read()).empty();) {
    if (call.receive && reply.ok()) {
      call.receive(piece);
    } else {
      reply.body += piece;
    }
  }
  return reply;
}

std::string HttpClient::call(const HttpCall& call) {
  HttpReply reply = send(call);
  if (!reply.ok()) throw error_in(reply);
  return std::move(reply.body);
}

}  // namespace weft
