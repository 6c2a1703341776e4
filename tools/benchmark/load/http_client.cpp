#include "tools/benchmark/load/http_client.hpp"

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>

#include <boost/beast/http/basic_parser.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>

namespace weft::load {
namespace {

namespace beast = boost::beast;

constexpr int kPatienceMs = 120'000;
constexpr std::size_t kMaxRetries = 1000;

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
  Connection(std::uint16_t port, int epoll) : socket_(SOCK_STREAM, port), epoll_(epoll) {
    const int on = 1;
    checked(::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "set TCP_NODELAY");
    checked(::fcntl(socket_.get(), F_SETFL, O_NONBLOCK), "set O_NONBLOCK");
    watch(EPOLL_CTL_ADD);
  }

  void start(std::string_view bytes, FileRange tail) {
    bytes_ = bytes;
    tail_ = tail;
    restart();
  }

  /// Sends as much of the request as the socket takes.
  void write() {
    bool full = false;
    while (!full && sent_ < bytes_.size() + tail_.size) {
      const ssize_t count = write_some();
      full = count < 0 && errno == EAGAIN;
      if (!full) sent_ += checked(count, "send a request");
    }
    if (std::exchange(full_, full) != full) watch(EPOLL_CTL_MOD);
  }

  /// Reads what has arrived. Returns whether the request has now succeeded.
  bool read(std::span<char> scratch) {
    const std::size_t kept = unparsed_.copy(scratch.data(), scratch.size());
    const auto count = checked(::recv(socket_.get(), &scratch[kept], scratch.size() - kept, 0), "read an answer");
    if (count == 0) throw std::runtime_error("the server closed a connection");
    unparsed_ = parse({scratch.data(), kept + count});
    if (!answer_->is_done()) return false;
    if (answer_->status < 300) return true;
    if (answer_->status != 503 || ++retries_ > kMaxRetries) {
      throw std::runtime_error(fmt::format("{} was answered with {}: {:.500}", bytes_.substr(0, bytes_.find('\r')),
                                           answer_->status, answer_->error_text));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    restart();
    return false;
  }

  std::size_t retries() const { return retries_; }

 private:
  void restart() {
    sent_ = 0;
    answer_.emplace();
    write();
  }

  ssize_t write_some() {
    if (sent_ < bytes_.size()) {
      return ::send(socket_.get(), &bytes_[sent_], bytes_.size() - sent_, tail_.size > 0 ? MSG_MORE : 0);
    }
    const std::size_t done = sent_ - bytes_.size();
    off_t offset = tail_.offset + static_cast<off_t>(done);
    return ::sendfile(socket_.get(), tail_.descriptor, &offset, tail_.size - done);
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
    epoll_event event{.events = full_ ? EPOLLIN | EPOLLOUT : EPOLLIN, .data = {.ptr = this}};
    checked(::epoll_ctl(epoll_, operation, socket_.get(), &event), "watch a socket");
  }

  LoopbackSocket socket_;
  int epoll_;
  std::string bytes_;
  FileRange tail_;
  std::size_t sent_ = 0;
  bool full_ = false;
  std::string unparsed_;
  std::optional<Answer> answer_{std::in_place};
  std::size_t retries_ = 0;
};

HttpClient::HttpClient(std::uint16_t port, std::size_t connections)
    : epoll_(::epoll_create1(0), "create an epoll set"), scratch_(256 << 10) {
  for (std::size_t i = 0; i < connections; ++i) {
    idle_.push_back(connections_.emplace_back(std::make_unique<Connection>(port, epoll_.get())).get());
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

std::size_t HttpClient::retries() const {
  std::size_t total = 0;
  for (const auto& connection : connections_) total += connection->retries();
  return total;
}

void HttpClient::poll() {
  std::array<epoll_event, 256> events;
  const int count = checked(::epoll_wait(epoll_.get(), events.data(), events.size(), kPatienceMs), "wait for answers");
  if (count == 0) throw std::runtime_error("the server has stopped answering");
  for (const epoll_event& event : std::span(events).first(count)) {
    auto* connection = static_cast<Connection*>(event.data.ptr);
    if (event.events == EPOLLOUT) {
      connection->write();
    } else if (connection->read(scratch_)) {
      idle_.push_back(connection);
    }
  }
}

}  // namespace weft::load
