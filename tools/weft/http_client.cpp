#include "tools/weft/http_client.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "ingest/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "tools/weft/answers.hpp"

namespace weft {
namespace {

namespace http = boost::beast::http;

constexpr size_t kReadBytes = 256 * kKiB;

bool fits_in_header(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte > ' ' && byte <= '~'; });
}

}  // namespace

std::string path_segment(std::string_view name) {
  Parameters one;
  one.add("", std::string(name));
  return one.to_form().substr(1);
}

HttpClient::HttpClient(const Parameters& arguments) : url_(arguments.one("url").value_or("http://127.0.0.1:8686")) {
  while (url_.ends_with('/')) url_.pop_back();
  if (url_.find("://") == std::string::npos) url_.insert(0, "http://");
  address_.tls = url_.starts_with("https://");
  if (!fits_in_header(url_) || url_.find_first_of("@?#") != std::string::npos ||
      (!address_.tls && !url_.starts_with("http://"))) {
    fail(Fault::Invalid, "the URL must be http://HOST:PORT or https://HOST:PORT; a token goes in WEFT_TOKEN");
  }
  const std::string_view rest = std::string_view(url_).substr(url_.find("://") + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const size_t colon = authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
  address_.host = authority.substr(0, colon);
  address_.port = colon != std::string_view::npos ? authority.substr(colon + 1) : address_.tls ? "443" : "80";
  address_.ca_file = arguments.one("ca").value_or("");
  path_prefix_ = rest.substr(authority.size());

  headers_ = fmt::format("Host: {}\r\nUser-Agent: weft\r\n", authority);
  const char* variable = std::getenv("WEFT_TOKEN");
  const std::string_view token = trimmed(variable == nullptr ? "" : variable);
  if (!fits_in_header(token)) fail(Fault::Invalid, "WEFT_TOKEN holds characters that no token has");
  if (!token.empty()) headers_ += fmt::format("Authorization: Bearer {}\r\n", token);
}

HttpReply HttpClient::send(const HttpCall& call) {
  // The daemon may have closed a kept connection meanwhile.
  auto reply = connection_ ? exchange(call) : std::nullopt;
  if (!reply) {
    connection_.emplace(address_);
    reply = exchange(call);
  }
  if (!reply) fail(Fault::Unavailable, "{} did not answer; if it speaks TLS, use https://", url_);
  return *std::move(reply);
}

std::string HttpClient::call(const HttpCall& call) {
  HttpReply reply = send(call);
  if (!reply.ok()) throw error_in(reply);
  return std::move(reply.body);
}

std::optional<HttpReply> HttpClient::exchange(const HttpCall& call) {
  Connection connection = *std::exchange(connection_, std::nullopt);
  const std::string query = call.parameters.to_form();
  const std::string head =
      fmt::format("{} {}{}{}{} HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n", call.method, path_prefix_, call.path,
                  query.empty() ? "" : "?", query, headers_, call.body.size());
  // A refusal may come before all is sent, so there is a reply to look for either way.
  const bool sent = connection.write(head) && connection.write(call.body);

  http::response_parser<http::string_body> parser;
  parser.eager(true);
  parser.body_limit(UINT64_MAX);
  auto& message = parser.get();
  std::string input;
  for (bool answered = false; !parser.is_done(); answered = true) {
    const size_t kept = input.size();
    input.resize(kept + kReadBytes);
    input.resize(kept + connection.read(std::span(input).subspan(kept)));
    const bool ended = input.size() == kept;
    if (ended && !answered) return std::nullopt;
    boost::beast::error_code error;
    if (ended) {
      parser.put_eof(error);
    } else {
      input.erase(0, parser.put(boost::asio::buffer(input), error));
    }
    if (error && error != http::error::need_more) {
      fail(Fault::Unavailable, "the answer from {} broke off: {}", url_, error.message());
    }
    if (call.receive && parser.is_header_done() && message.result_int() / 100 == 2) {
      call.receive(message.body());
      message.body().clear();
    }
  }
  if (sent && parser.keep_alive()) connection_ = std::move(connection);

  HttpReply reply{message.result_int(), std::move(message.body())};
  const auto retry_after = message[http::field::retry_after];
  std::from_chars(retry_after.data(), retry_after.data() + retry_after.size(), reply.retry_after_seconds);
  return reply;
}

}  // namespace weft
