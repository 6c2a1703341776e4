#include "daemon/http/connection.hpp"

#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "daemon/http/receiver.hpp"
#include "daemon/http/response_head.hpp"

namespace weft {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using std::chrono::steady_clock;

using Executor = asio::io_context::executor_type;
using Socket = asio::posix::basic_stream_descriptor<Executor>;
template <typename T = void>
using Awaitable = asio::awaitable<T, Executor>;
constexpr asio::use_awaitable_t<Executor> kAwait;

/// Telegraf gives up after five seconds.
constexpr auto kLongestWaitForRoom = 3s;
/// Bodies that wait while they hold much may be waiting for each other.
constexpr auto kLongestWaitToGrow = 1500ms;

/// Unwinds a connection that has nothing more to say.
struct Disconnected {};

/// Lets a coroutine wait to be told of something. For one thread.
class Signal {
 public:
  void set() {
    if (!waiter_) {
      set_ = true;
      return;
    }
    Waiter waiter = std::move(*waiter_);
    waiter_.reset();
    waiter();
  }

  /// Whether it has been set since the last wait. If not, the caller goes on to `wait`.
  bool take() { return std::exchange(set_, false); }
  Awaitable<> wait() {
    return asio::async_initiate<decltype(kAwait), void()>([this](Waiter waiter) { waiter_.emplace(std::move(waiter)); },
                                                          kAwait);
  }

 private:
  using Waiter = asio::async_result<asio::use_awaitable_t<Executor>, void()>::handler_type;
  std::optional<Waiter> waiter_;
  bool set_ = false;
};

class AsioConnection final : public AcceptedConnection {
 public:
  AsioConnection(const Executor& executor, List& list, ServerState& server, Descriptor socket,
                 const SocketAddress& peer, TlsContext tls)
      : list_(list),
        server_(server),
        peer_(peer),
        socket_(executor, socket.number()),
        transport_(socket.release(), std::move(tls)),
        receiver_(transport_, server.unused_input),
        wake_([executor, woken = woken_] { asio::post(executor, [woken] { woken->set(); }); }) {
    list_.push_back(*this);
  }
  ~AsioConnection() override { list_.erase(list_.iterator_to(*this)); }

  Awaitable<> serve() {
    try {
      do {
        if (!co_await receive_and_answer()) co_return;
      } while (co_await respond());
      co_await close_gently();
    } catch (const Disconnected&) {
      if (streaming_) transport_.abort();
    } catch (const std::exception&) {
      transport_.abort();
    }
    if (exchange_) co_await release_exchange();
  }

  void review(Instant now) override {
    if (dismissed_) return;
    const auto timeout = std::chrono::nanoseconds(server_.site.services.settings.http.idle_timeout);
    const Pressure pressure{server_.bodies_wanted_at, server_.queries_wanted_at, server_.draining};
    switch (patience_.judge(now, timeout, pressure)) {
      case Verdict::Stay:
        break;
      case Verdict::TimedOut:
        return dismiss(408, "the request stopped arriving; send all of it within `idle_timeout` under [http]");
      case Verdict::TooSlow:
        evict();
        return;
      case Verdict::Nudge:
        wake_();
    }
    const Phase phase = patience_.phase();
    if ((phase == Phase::Working || phase == Phase::Listening) && transport_.client_left()) {
      phase == Phase::Working ? exchange_->stop() : abort();
    }
  }

  bool evict() override {
    if (dismissed_ || patience_.phase() == Phase::Working) return false;
    ++server_.site.services.activity.evicted_connections;
    dismiss(503, "the daemon is busy, and this request was arriving too slowly; retry shortly");
    return true;
  }

  void abort() override { dismiss(503, "the daemon is stopping; retry shortly"); }

 private:
  /// Tells a client that is still sending why, if that can be done without waiting.
  void dismiss(int status, std::string_view reason) {
    if (std::exchange(dismissed_, true)) return;
    const Phase phase = patience_.phase();
    if (phase == Phase::Head || phase == Phase::Body) {
      Exchange last(server_.site, peer_, wake_);
      last.refuse(status, reason);
      Transport::Output output = whole_response(last.response(), "close");
      transport_.write(output);
    }
    if (exchange_) exchange_->stop();
    if (phase == Phase::Listening) wake_();
    socket_.cancel();
  }

  void enter(Phase phase) {
    patience_.enter(phase, transport_.moved_bytes());
    list_.splice(list_.end(), list_, list_.iterator_to(*this));
  }

  Awaitable<> pause(Wait wait) {
    if (dismissed_ || wait == Wait::Closed) throw Disconnected();
    if (patience_.note_progress(transport_.moved_bytes())) list_.splice(list_.end(), list_, list_.iterator_to(*this));
    if (wait == Wait::Turn) {
      co_await asio::post(socket_.get_executor(), kAwait);
    } else {
      boost::system::error_code ignored;  // The next read or write meets it.
      co_await socket_.async_wait(wait == Wait::Readable ? Socket::wait_read : Socket::wait_write,
                                  asio::redirect_error(kAwait, ignored));
    }
    if (dismissed_) throw Disconnected();
  }

  /// Waits a little, for longer as time goes on, unless `longest` has passed since `start`.
  Awaitable<bool> wait_for_room(std::atomic<Instant>& wanted_at, Instant start, steady_clock::duration longest) {
    const Instant now = steady_clock::now();
    if (now - start > longest) co_return false;
    wanted_at = now;
    enter(Phase::Working);
    asio::steady_timer::rebind_executor<Executor>::other timer(socket_.get_executor(), 1ms + (now - start) / 16);
    co_await timer.async_wait(kAwait);
    if (dismissed_) throw Disconnected();
    co_return true;
  }

  /// Returns false if the client has gone instead of asking.
  Awaitable<bool> receive_and_answer() {
    try {
      enter(served_ ? Phase::Idle : Phase::New);
      for (Wait wait = receiver_.has_input() ? Wait::Turn : Wait::Readable; wait != Wait::Nothing;
           wait = receiver_.receive_head()) {
        if (wait == Wait::Closed) co_return false;
        if (receiver_.has_input() && patience_.phase() != Phase::Head) enter(Phase::Head);
        receiver_.compact();
        co_await pause(wait);
      }
      exchange_ = std::make_unique<Exchange>(server_.site, peer_, wake_);
      exchange_->admit(receiver_.take_head());
      if (!exchange_->routed()) co_return true;
      if (!exchange_->parser().done()) {
        const bool asked = !exchange_->parser().head().expect.empty() && !receiver_.has_input();
        if (asked && exchange_->parser().is_http_1_1()) co_await send({"HTTP/1.1 100 Continue\r\n\r\n"});
        const Wait wait = receiver_.receive_body(exchange_->parser(), exchange_->body());
        if (wait != Wait::Nothing) co_await receive_rest_of_body(wait);
      }
      receiver_.compact();
      whole_request_ = true;
    } catch (const Error&) {
      if (!exchange_) exchange_ = std::make_unique<Exchange>(server_.site, peer_, wake_);
      exchange_->refuse();
      co_return true;
    }

    enter(Phase::Working);
    if (exchange_->lane() != Lane::Network) {
      co_await run_on_lane();
      co_return true;
    }
    ++list_.writing;
    for (exchange_->run(); exchange_->response().deferred; exchange_->resume()) {
      if (!woken_->take()) co_await woken_->wait();
    }
    --list_.writing;
    co_return true;
  }

  Awaitable<> receive_rest_of_body(Wait wait) {
    Instant starved_since;
    for (RequestBody& body = exchange_->body(); wait != Wait::Nothing;
         wait = receiver_.receive_body(exchange_->parser(), body)) {
      receiver_.compact();
      if (wait != Wait::Room) {
        if (patience_.phase() != Phase::Body) enter(Phase::Body);
        co_await pause(wait);
        continue;
      }
      if (patience_.phase() != Phase::Working) starved_since = steady_clock::now();
      const auto longest = body.size() < kMiB ? kLongestWaitForRoom : kLongestWaitToGrow;
      if (!co_await wait_for_room(server_.bodies_wanted_at, starved_since, longest)) {
        fail(Fault::Unavailable, "other requests hold the memory that this one needs; retry shortly");
      }
    }
  }

  void start_work(void (*work)(Exchange&)) {
    working_ = true;
    server_.run_on(exchange_->lane(), [this, work] {
      work(*exchange_);
      asio::post(Executor(socket_.get_executor()), [this] { worked_.set(); });
    });
  }

  Awaitable<> finish_work() {
    enter(Phase::Working);
    if (std::exchange(working_, false) && !worked_.take()) co_await worked_.wait();
  }

  Awaitable<> run_on_lane() {
    const Instant start = steady_clock::now();
    do {
      start_work([](Exchange& exchange) { exchange.run(); });
      co_await finish_work();
      if (!exchange_->starved()) break;
    } while (co_await wait_for_room(server_.queries_wanted_at, start, kLongestWaitForRoom));
  }

  /// A stream is let go on its lane, as that may delete files.
  Awaitable<> release_exchange() {
    exchange_->stop();
    co_await finish_work();
    if (!exchange_->response().stream) co_return;
    start_work([](Exchange& exchange) { exchange.response().stream = nullptr; });
    co_await finish_work();
  }

  Awaitable<> send(Transport::Output output) {
    enter(Phase::Sending);
    for (Wait wait; (wait = transport_.write(output)) != Wait::Nothing;) co_await pause(wait);
  }

  void write_head(const Response& response, Framing framing, std::string_view connection) {
    ++server_.site.services.activity.responses.at(response.status);
    head_.clear();
    append_response_head(response, framing, connection, head_);
  }

  Transport::Output whole_response(const Response& response, std::string_view connection) {
    write_head(response, Framing::Length, connection);
    return {head_, response.body};
  }

  /// Returns whether to wait for another request.
  Awaitable<bool> respond() {
    const RequestParser& parser = exchange_->parser();
    const bool streams = exchange_->flow() != Flow::End;
    const bool chunked = parser.is_http_1_1();
    const bool head_only = parser.head().method == "HEAD";
    // After a stream that listens, a late `wake` could be taken for the next request's.
    const bool again = (std::exchange(whole_request_, false) || (parser.done() && parser.content_length() == 0)) &&
                       parser.keep_alive() && !server_.draining && exchange_->flow() != Flow::Waiting &&
                       (!streams || (chunked && !head_only));
    const std::string_view connection = !again ? "close" : chunked ? "" : "keep-alive";
    if (streams) {
      write_head(exchange_->response(), chunked ? Framing::Chunks : Framing::Close, connection);
      // Not `co_await (a ? b : c)`, whose operand GCC 12 destroys twice.
      if (head_only) co_await send({head_});
      if (!head_only) co_await stream(chunked);
    } else {
      Transport::Output output = whole_response(exchange_->response(), connection);
      if (head_only) output[1] = {};
      if (transport_.write(output) != Wait::Nothing) co_await send(output);
    }
    if (streams) co_await release_exchange();
    expects_no_more_ = parser.done() && !parser.keep_alive() && !receiver_.has_input();
    patience_.enter(Phase::Idle, transport_.moved_bytes());
    exchange_.reset();
    served_ = true;
    co_return again;
  }

  /// Sends each piece while the next is being made.
  Awaitable<> stream(bool chunked) {
    const auto produce = [](Exchange& exchange) { exchange.produce(); };
    streaming_ = true;
    for (std::string piece = std::move(exchange_->response().body);; std::swap(piece, exchange_->next_piece())) {
      const Flow flow = exchange_->flow() == Flow::Waiting && server_.draining ? Flow::End : exchange_->flow();
      if (flow == Flow::More) start_work(produce);
      if (chunked) frame_chunk(flow == Flow::End, head_, piece);
      co_await send({head_, piece});
      head_.clear();
      if (flow == Flow::End) break;
      if (flow == Flow::Waiting) {
        enter(Phase::Listening);
        if (!woken_->take()) co_await woken_->wait();
        start_work(produce);
      }
      co_await finish_work();
      if (exchange_->broken()) throw Disconnected();
    }
    streaming_ = false;
  }

  /// Closing with input unread would send a reset, which can destroy the response before the client reads it.
  Awaitable<> close_gently() {
    transport_.finish();
    if (expects_no_more_) co_return;
    enter(Phase::Closing);
    for (Wait wait; (wait = receiver_.discard()) != Wait::Closed;) {
      receiver_.compact();
      co_await pause(wait);
    }
  }

  List& list_;
  ServerState& server_;
  SocketAddress peer_;
  Socket socket_;
  Transport transport_;
  Receiver receiver_;
  Patience patience_;
  std::shared_ptr<Signal> woken_ = std::make_shared<Signal>();  ///< A wake may still be on its way when this ends.
  std::function<void()> wake_;
  Signal worked_;
  std::unique_ptr<Exchange> exchange_;
  std::string head_;
  bool working_ = false;  ///< A lane has `exchange_`.
  bool whole_request_ = false;
  bool streaming_ = false;
  bool expects_no_more_ = false;
  bool served_ = false;
  bool dismissed_ = false;
};

}  // namespace

void AcceptedConnection::start(asio::io_context& thread, List& list, ServerState& server, Descriptor socket,
                               const SocketAddress& peer, TlsContext tls, std::function<void()> closed) {
  auto connection =
      std::make_shared<AsioConnection>(thread.get_executor(), list, server, std::move(socket), peer, std::move(tls));
  Awaitable<> serving = connection->serve();
  asio::co_spawn(thread.get_executor(), std::move(serving),
                 [connection = std::move(connection), closed = std::move(closed)](const std::exception_ptr&) mutable {
                   connection.reset();
                   closed();
                 });
}

}  // namespace weft
