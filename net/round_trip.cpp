#include "net/round_trip.hpp"

#include <charconv>
#include <functional>
#include <utility>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "store/model/buffer.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

namespace http = boost::beast::http;

constexpr size_t kReadBytes = 64 * kKiB;
/// A server may report a long query's progress in headers.
constexpr uint32_t kMostHeadBytes = 4 * kMiB;

}  // namespace

struct RoundTrip::State {
  State(const Peer& peer, Connection opened, const Request& request)
      : url(peer.url.text), connection(std::move(opened)) {
    interruption.emplace(request.stop, [this] { connection.interrupt(); });
    parser.eager(true);
    parser.body_limit(UINT64_MAX);
    parser.header_limit(kMostHeadBytes);
    const std::string head =
        fmt::format("{} {}{} HTTP/1.1\r\nHost: {}\r\nUser-Agent: weft\r\n{}Content-Length: {}\r\n\r\n", request.method,
                    peer.url.path, request.target, peer.url.authority, request.headers, request.body.size());
    // A refusal may come before all is sent, so there is a reply to look for either way.
    is_sent = connection.write(head) && connection.write(request.body);
    is_answered = receive();
  }

  /// False if the connection has ended.
  bool receive() {
    const size_t kept = input.size();
    input.resize(kept + kReadBytes);
    input.resize(kept + connection.read(std::span(input).subspan(kept)));
    if (input.size() == kept && connection.timed_out()) fail(Fault::Unavailable, "{} took too long to answer", url);
    if (input.size() == kept) return false;
    boost::beast::error_code error;
    input.erase(input.begin(), input.begin() + parser.put(boost::asio::buffer(input.data(), input.size()), error));
    if (error != http::error::need_more) check(error);
    return true;
  }

  void advance() {
    boost::beast::error_code error;
    if (!receive()) parser.put_eof(error);
    check(error);
  }

  void check(boost::beast::error_code error) const {
    if (error) fail(Fault::Unavailable, "the answer from {} broke off: {}", url, error.message());
  }

  std::string url;
  Connection connection;
  std::optional<std::stop_callback<std::function<void()>>> interruption;
  http::response_parser<http::string_body> parser;
  Buffer<char> input;
  std::string piece;
  bool is_sent = false;
  bool is_answered = false;
};

RoundTrip::RoundTrip(const Peer& peer, std::optional<Connection> kept, const Request& request) {
  if (kept) state_ = std::make_unique<State>(peer, *std::move(kept), request);
  if (!state_ || !state_->is_answered) state_ = std::make_unique<State>(peer, Connection(peer), request);
  if (!state_->is_answered) fail(Fault::Unavailable, "{} did not answer; if it speaks TLS, use https://", state_->url);
  while (!state_->parser.is_header_done()) state_->advance();
}

RoundTrip::~RoundTrip() = default;

unsigned RoundTrip::status() const { return state_->parser.get().result_int(); }

unsigned RoundTrip::retry_after_seconds() const {
  const auto text = state_->parser.get()[http::field::retry_after];
  unsigned seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return seconds;
}

std::string_view RoundTrip::read() {
  std::string& body = state_->parser.get().body();
  while (body.empty() && !state_->parser.is_done()) state_->advance();
  state_->piece.clear();
  std::swap(state_->piece, body);
  return state_->piece;
}

std::optional<Connection> RoundTrip::release() {
  state_->interruption.reset();
  if (!state_->is_sent || !state_->parser.is_done() || !state_->parser.keep_alive()) return std::nullopt;
  return std::move(state_->connection);
}

}  // namespace weft
