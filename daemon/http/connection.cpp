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
#include "daemon/http/sender.hpp"
#include "daemon/system/process.hpp"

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

constexpr std::chrono::nanoseconds kLongestBackupPause = 1h;
/// Telegraf gives up after five seconds.
constexpr auto kLongestWaitForRoom = 3s;
/// Bodies that wait while they hold much may be waiting for each other.
constexpr auto kLongestWaitToGrow = 1500ms;
/// For a query to get a thread. Grafana gives up after thirty seconds.
constexpr std::chrono::nanoseconds kLongestWaitForTurn = 20s;
constexpr auto kLongCpuTime = 100ms;
constexpr size_t kMostShortTries = 5;
constexpr std::string_view kBusy = "the daemon is busy with other long queries; retry shortly, or ask for less";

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

/// How one try at a request ended. But for the first, the response is a 503 that another try may replace.
enum class Attempt { Answered, Starved, PutOff, NotStarted };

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
        sender_(transport_, server.context.services.activity),
        wake_([executor, woken = woken_] { asio::post(executor, [woken] { woken->set(); }); }) {
    list_.push_back(*this);
  }
  ~AsioConnection() override { list_.erase(list_.iterator_to(*this)); }

  Awaitable<> serve() {
    try {
      do {
        if (!co_await receive_and_answer()) co_return;
        co_await send_response();
      } while (sender_.goes_on());
      co_await close_gently();
    } catch (const Disconnected&) {
      if (sender_.cut_short()) transport_.abort();
    } catch (const std::exception&) {
      transport_.abort();
    }
    if (exchange_ && exchange_->response().stream) co_await release_stream();
  }

  void review(Instant now) override {
    if (dismissed_) return;
    const auto timeout = std::chrono::nanoseconds(server_.context.services.settings.http.idle_timeout);
    const Pressure pressure{server_.bodies_wanted_at, server_.queries_wanted_at, server_.draining};
    // A backup reads nothing while it sends a part to S3, or waits for that to come back.
    const bool is_backup = timeouts_.phase() == Phase::Sending && exchange_ && exchange_->routed() &&
                           exchange_->lane() == Lane::Maintenance;
    switch (is_backup ? timeouts_.judge(now, std::max(timeout, kLongestBackupPause), {.draining = server_.draining})
                      : timeouts_.judge(now, timeout, pressure)) {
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
    const Phase phase = timeouts_.phase();
    if ((phase == Phase::Working || phase == Phase::Listening) && transport_.client_left()) {
      phase == Phase::Working ? stop_work() : abort();
    }
    if (asked_at_ && now - *asked_at_ >= std::min(kLongestWaitForTurn, timeout)) withdraw_query();
  }

  bool evict() override {
    if (dismissed_ || timeouts_.phase() == Phase::Working) return false;
    ++server_.context.services.activity.evicted_connections;
    dismiss(503, "the daemon is busy, and this request was arriving too slowly; retry shortly");
    return true;
  }

  void abort() override { dismiss(503, "the daemon is stopping; retry shortly"); }

 private:
  /// Tells a client that is still sending why, if that can be done without waiting.
  void dismiss(int status, std::string_view reason) {
    if (std::exchange(dismissed_, true)) return;
    const Phase phase = timeouts_.phase();
    if (phase == Phase::Head || phase == Phase::Body) {
      if (!exchange_) open_exchange();
      exchange_->refuse(status, reason);
      sender_.begin(*exchange_, /*may_go_on=*/false);
      sender_.flush();
    }
    if (exchange_) stop_work();
    if (phase == Phase::Listening) wake_();
    socket_.cancel();
  }

  void open_exchange() { exchange_ = std::make_unique<Exchange>(server_.context, server_.long_heads, peer_, wake_); }

  void stop_work() {
    exchange_->stop();
    if (asked_at_) withdraw_query();
  }

  void withdraw_query() {
    if (server_.lanes.of(Lane::Query).withdraw(this)) asio::post(socket_.get_executor(), [this] { worked_.set(); });
  }

  void enter(Phase phase) {
    timeouts_.enter(phase, transport_.moved_bytes());
    list_.splice(list_.end(), list_, list_.iterator_to(*this));
  }

  Awaitable<> pause(Wait wait) {
    if (dismissed_ || wait == Wait::Closed) throw Disconnected();
    if (timeouts_.note_progress(transport_.moved_bytes())) list_.splice(list_.end(), list_, list_.iterator_to(*this));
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

  /// Leaves the response begun. Returns false if the client has gone instead of asking.
  Awaitable<bool> receive_and_answer() {
    try {
      enter(served_ ? Phase::Idle : Phase::New);
      for (Wait wait = receiver_.has_input() ? Wait::Turn : Wait::Readable; wait != Wait::Nothing;
           wait = receiver_.receive_head()) {
        if (wait == Wait::Closed) co_return false;
        if (receiver_.has_input() && timeouts_.phase() != Phase::Head) enter(Phase::Head);
        receiver_.compact();
        co_await pause(wait);
      }
      open_exchange();
      exchange_->admit(receiver_.take_head());
      if (!exchange_->routed()) {
        begin_refusal();
        co_return true;
      }
      if (RequestParser& parser = exchange_->parser(); !parser.done()) {
        if (!parser.head().expect.empty() && parser.is_http_1_1() && !receiver_.has_input()) {
          sender_.invite_body();
          co_await send_queued();
        }
        const Wait wait = receiver_.receive_body(parser, exchange_->body());
        if (wait != Wait::Nothing) co_await receive_rest_of_body(wait);
      }
      receiver_.compact();
    } catch (const Error&) {
      if (!exchange_) open_exchange();
      exchange_->refuse();
      begin_refusal();
      co_return true;
    }

    if (exchange_->lane() != Lane::Network) {
      co_await answer_on_lane();
      co_return true;
    }
    enter(Phase::Working);
    ++list_.writing;
    for (exchange_->run(); exchange_->response().deferred; exchange_->resume()) {
      if (Deferred& deferred = *exchange_->response().deferred; deferred.has_long_step()) {
        co_await on_lane(Lane::Parse, [&](const std::stop_token&) { deferred.take_long_step(); });
      } else if (!woken_->take()) {
        co_await woken_->wait();
      }
    }
    --list_.writing;
    begin_response();
    co_return true;
  }

  Awaitable<> receive_rest_of_body(Wait wait) {
    Instant starved_since;
    for (RequestBody& body = exchange_->body(); wait != Wait::Nothing;
         wait = receiver_.receive_body(exchange_->parser(), body)) {
      receiver_.compact();
      if (wait != Wait::Room) {
        if (timeouts_.phase() != Phase::Body) enter(Phase::Body);
        co_await pause(wait);
        continue;
      }
      if (timeouts_.phase() != Phase::Working) starved_since = steady_clock::now();
      const auto longest = body.size() < kMiB ? kLongestWaitForRoom : kLongestWaitToGrow;
      if (!co_await wait_for_room(server_.bodies_wanted_at, starved_since, longest)) {
        fail_for_want_of_memory();
      }
    }
  }

  void begin_response() { sender_.begin(*exchange_, !server_.draining); }

  /// After a body that went unread, there is no telling where the next request starts.
  void begin_refusal() {
    const RequestParser& parser = exchange_->parser();
    sender_.begin(*exchange_, parser.done() && parser.content_length() == 0 && !server_.draining);
  }

  /// Lends the exchange and the sender to one of the lane's threads. Throws what `work` does.
  Awaitable<> on_lane(Lane lane, std::function<void(const std::stop_token& make_way)> work, bool is_long = false) {
    enter(Phase::Working);
    std::exception_ptr failure;
    const auto run = [&, executor = socket_.get_executor()](const std::stop_token& make_way) {
      try {
        work(make_way);
      } catch (...) {
        failure = std::current_exception();
      }
      asio::post(executor, [this] { worked_.set(); });
    };
    server_.lanes.of(lane).post({run, is_long, this});
    co_await worked_.wait();
    if (failure) std::rethrow_exception(failure);
  }

  /// On the lane's thread, which also sends what the socket will take: waking the connection's own for that would add
  /// much to the time of a small query.
  Attempt attempt(const std::stop_token& make_way, bool is_long) {
    {
      const std::stop_callback stop_if_in_the_way(make_way, [this] { exchange_->stop(); });
      exchange_->run();
    }
    // Once a byte is sent it can no longer make way, so a long answer does not begin among many such.
    const bool is_whole = exchange_->flow() == Flow::End && exchange_->response().status != 503;
    const bool adds_to_crowd = !is_long && exchange_->flow() == Flow::More && exchange_->lane() == Lane::Query &&
                               server_.lanes.of(Lane::Query).crowded();
    if ((make_way.stop_requested() && !is_whole) || adds_to_crowd) {
      exchange_->refuse(503, kBusy);
      return Attempt::PutOff;
    }
    if (exchange_->starved()) return Attempt::Starved;
    begin_response();
    const bool sent = sender_.flush() == Wait::Nothing;
    if (sent && !sender_.finished() && exchange_->flow() == Flow::More) sender_.stream(*exchange_);
    return Attempt::Answered;
  }

  Awaitable<> answer_on_lane() {
    const Instant start = steady_clock::now();
    std::optional<Instant> starved_since;
    std::chrono::nanoseconds cpu_time{};
    size_t times_put_off = 0;
    for (bool is_long = false;;) {
      Attempt outcome = Attempt::NotStarted;
      const auto work = [&](const std::stop_token& make_way) {
        const auto before = thread_cpu_time();
        outcome = attempt(make_way, is_long);
        if (outcome != Attempt::Answered) cpu_time += thread_cpu_time() - before;
      };
      if (exchange_->lane() == Lane::Query) asked_at_ = start;
      co_await on_lane(exchange_->lane(), work, is_long);
      asked_at_.reset();
      if (outcome == Attempt::Answered) co_return;
      if (dismissed_) throw Disconnected();
      if (outcome == Attempt::NotStarted) {
        exchange_->refuse(503, kBusy);
        break;
      }
      if (outcome == Attempt::PutOff) {
        // A short query may only have been slow because others held the memory or the processors.
        is_long = cpu_time >= kLongCpuTime || ++times_put_off >= kMostShortTries;
        starved_since.reset();
        exchange_->forget_stop();
        continue;
      }
      if (!starved_since) starved_since = steady_clock::now();
      if (!co_await wait_for_room(server_.queries_wanted_at, *starved_since, kLongestWaitForRoom)) break;
    }
    begin_response();
  }

  /// A stream is let go on its lane, as that may delete files.
  Awaitable<> release_stream() {
    exchange_->stop();
    co_await on_lane(exchange_->lane(), [this](const std::stop_token&) { exchange_->response().stream = nullptr; });
  }

  Awaitable<> send_queued() {
    // What the network lane answers never waits for memory, so it cannot make others give way by waiting.
    const MemoryPool& pool = server_.context.services.budget.queries;
    if (exchange_->routed() && exchange_->lane() == Lane::Network && pool.used_bytes() > pool.capacity_bytes()) {
      server_.queries_wanted_at = steady_clock::now();
    }
    enter(Phase::Sending);
    for (Wait wait; (wait = sender_.flush()) != Wait::Nothing;) co_await pause(wait);
  }

  Awaitable<> send_response() {
    for (;;) {
      if (sender_.flush() != Wait::Nothing) co_await send_queued();
      if (sender_.finished()) break;
      if (exchange_->flow() == Flow::Waiting) {
        if (server_.draining) {
          sender_.end_stream();
          continue;
        }
        enter(Phase::Listening);
        if (!woken_->take()) co_await woken_->wait();
      }
      if (dismissed_) throw Disconnected();
      co_await on_lane(exchange_->lane(), [this](const std::stop_token&) { sender_.stream(*exchange_); });
    }
    if (exchange_->response().stream) co_await release_stream();
    const RequestParser& parser = exchange_->parser();
    expects_no_more_ = parser.done() && !parser.keep_alive() && !receiver_.has_input();
    exchange_.reset();
    served_ = true;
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
  Sender sender_;
  Timeouts timeouts_;
  std::shared_ptr<Signal> woken_ = std::make_shared<Signal>();  ///< A wake may still be on its way when this ends.
  std::function<void()> wake_;
  Signal worked_;  ///< A lane has given `exchange_` and `sender_` back.
  std::unique_ptr<Exchange> exchange_;
  std::optional<Instant> asked_at_;  ///< Set while a query whose answer has not begun is with its lane.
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
