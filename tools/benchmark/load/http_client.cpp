#include "tools/benchmark/load/http_client.hpp"

#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include <boost/beast/http/basic_parser.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>

namespace weft::load {
namespace {

namespace beast = boost::beast;

constexpr std::chrono::milliseconds kPatience = std::chrono::minutes(2);
constexpr std::chrono::milliseconds kRest{50};

/// Follows an answer's framing without copying its body, unless it is an error's.
class Answer : public beast::http::basic_parser<false> {
 public:
  Answer() {
    eager(true);
    body_limit(UINT64_MAX);
  }

  int status = 0;
  std::string error_text;

 private:
  using Text = beast::string_view;
  using Error = beast::error_code;

  void on_response_impl(int code, Text, int, Error&) override { status = code; }
  std::size_t on_body_impl(Text body, Error&) override {
    if (status >= 300) error_text.append(body.data(), body.size());
    return body.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text body, Error& error) override { return on_body_impl(body, error); }
  void on_request_impl(beast::http::verb, Text, Text, int, Error&) override {}
  void on_field_impl(beast::http::field, Text, Text, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}
};

}  // namespace

class HttpClient::Connection {
 public:
  enum class Outcome { Pending, Answered, TurnedAway };

  Connection(std::uint16_t port, int epoll) : port_(port), epoll_(epoll) { open(); }

  void start(std::string_view bytes, FileRange tail) {
    bytes_ = bytes;
    tail_ = tail;
    first_sent_ = Clock::now();
    send_from_the_start();
  }

  void send_from_the_start() {
    if (socket_.number() < 0) open();
    sent_ = 0;
    answer_.emplace();
    write();
  }

  /// Sends as much of the request as the socket takes. If the server has hung up, `read` finds out why.
  void write() {
    ssize_t count = 0;
    while (sent_ < bytes_.size() + tail_.size && (count = write_some()) > 0) sent_ += count;
    const bool is_full = count < 0 && errno == EAGAIN;
    if (std::exchange(is_full_, is_full) != is_full) watch(EPOLL_CTL_MOD);
  }

  Outcome read(std::span<char> scratch) {
    if (!answer_) {  // The server has closed an idle connection.
      close();
      return Outcome::Pending;
    }
    const std::size_t kept = unparsed_.copy(scratch.data(), scratch.size());
    const ssize_t count = ::recv(socket_.number(), &scratch[kept], scratch.size() - kept, 0);
    // A server that refuses a request before its end may reset the connection, and its 503 is then lost.
    if (count < 0 && !answer_->got_some()) return turned_away();
    if (checked(count, "read an answer") == 0) throw std::runtime_error("the server closed a connection");
    unparsed_ = parse({scratch.data(), kept + count});
    if (!answer_->is_done()) return Outcome::Pending;
    if (answer_->status == 503) return turned_away();
    if (answer_->status >= 300) give_up();
    if (!answer_->keep_alive()) close();
    answer_.reset();
    return Outcome::Answered;
  }

 private:
  void open() {
    socket_ = loopback_socket(SOCK_STREAM, port_);
    const int on = 1;
    checked(::setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "set TCP_NODELAY");
    checked(::fcntl(socket_.number(), F_SETFL, O_NONBLOCK), "set O_NONBLOCK");
    watch(EPOLL_CTL_ADD);
  }

  void close() {
    socket_ = Descriptor();
    is_full_ = false;
    unparsed_.clear();
  }

  Outcome turned_away() {
    if (Clock::now() > first_sent_ + kPatience) give_up();
    close();  // Part of the request may be unsent.
    return Outcome::TurnedAway;
  }

  [[noreturn]] void give_up() const {
    throw std::runtime_error(fmt::format("{} was answered with {}: {:.500}", bytes_.substr(0, bytes_.find('\r')),
                                         answer_->status, answer_->error_text));
  }

  ssize_t write_some() {
    if (sent_ < bytes_.size()) {
      return ::send(socket_.number(), &bytes_[sent_], bytes_.size() - sent_, tail_.size > 0 ? MSG_MORE : 0);
    }
    const std::size_t done = sent_ - bytes_.size();
    off_t offset = tail_.offset + static_cast<off_t>(done);
    return ::sendfile(socket_.number(), tail_.descriptor, &offset, tail_.size - done);
  }

  /// Returns the bytes that make sense only with more.
  std::string_view parse(std::string_view bytes) {
    beast::error_code error;
    while (!bytes.empty() && !error && !answer_->is_done()) {
      bytes.remove_prefix(answer_->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error));
    }
    if (error && error != beast::http::error::need_more) throw std::runtime_error("bad answer: " + error.message());
    return bytes;
  }

  void watch(int operation) {
    epoll_event event{.events = is_full_ ? EPOLLIN | EPOLLOUT : EPOLLIN, .data = {.ptr = this}};
    checked(::epoll_ctl(epoll_, operation, socket_.number(), &event), "watch a socket");
  }

  std::uint16_t port_;
  int epoll_;
  Descriptor socket_;
  std::string bytes_;
  FileRange tail_;
  Clock::time_point first_sent_;
  std::size_t sent_ = 0;
  bool is_full_ = false;
  std::string unparsed_;
  std::optional<Answer> answer_;  ///< While a request is under way.
};

HttpClient::HttpClient(std::uint16_t port, std::size_t connections)
    : epoll_(checked(::epoll_create1(0), "create an epoll set")), scratch_(256 << 10) {
  for (std::size_t i = 0; i < connections; ++i) {
    idle_.push_back(connections_.emplace_back(std::make_unique<Connection>(port, epoll_.number())).get());
  }
}

HttpClient::~HttpClient() = default;

void HttpClient::send(std::string_view bytes, FileRange tail) {
  while (idle_.empty()) poll();
  idle_.back()->start(bytes, tail);
  idle_.pop_back();
}

void HttpClient::finish() {
  while (idle_.size() < connections_.size()) poll();
}

void HttpClient::poll() {
  for (; !resting_.empty() && resting_.front().until <= Clock::now(); resting_.pop_front()) {
    resting_.front().connection->send_from_the_start();
  }
  std::array<epoll_event, 256> events;
  const auto wait_ms = static_cast<int>((resting_.empty() ? kPatience : kRest).count());
  const int count = checked(::epoll_wait(epoll_.number(), events.data(), events.size(), wait_ms), "wait for answers");
  if (count == 0 && resting_.empty()) throw std::runtime_error("the server has stopped answering");
  for (const epoll_event& event : std::span(events).first(count)) {
    auto* connection = static_cast<Connection*>(event.data.ptr);
    if (event.events == EPOLLOUT) {
      connection->write();
      continue;
    }
    const Connection::Outcome outcome = connection->read(scratch_);
    if (outcome == Connection::Outcome::Answered) idle_.push_back(connection);
    if (outcome == Connection::Outcome::TurnedAway) {
      resting_.push_back({connection, Clock::now() + kRest});
      ++retries_;
    }
  }
}

}  // namespace weft::load
