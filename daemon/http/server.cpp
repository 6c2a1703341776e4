#include "daemon/http/server.hpp"

#include <algorithm>
#include <deque>
#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>

#include "daemon/http/connection.hpp"
#include "daemon/system/process.hpp"
#include "store/model/parallel.hpp"

namespace weft {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using boost::system::error_code;
using std::chrono::steady_clock;

using Executor = asio::io_context::executor_type;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;

constexpr auto kReviewPeriod = 200ms;
constexpr auto kDrainingReviewPeriod = 50ms;
constexpr auto kLongestDrain = 10s;
constexpr size_t kCrowd = 16;
constexpr auto kNapPerWriter = 8us;
constexpr auto kLongestNap = 400us;
constexpr size_t kAcceptsAtOnce = 64;
/// Accepted past the limit, while their threads close idle connections for them.
constexpr size_t kConnectionsOverLimit = 8;
/// Keeps what the kernel holds for a client that has stopped reading small.
constexpr int kUnsentBytes = 512 << 10;

size_t connection_limit(const Settings& settings) {
  const size_t descriptors = raise_descriptor_limit();
  const size_t left_by_store = descriptors - std::min(descriptors / 2, std::max<size_t>(descriptors / 4, 256));
  // One that waits for a body holds about 4 KiB, and together they may have a quarter of the budget.
  const size_t bytes_each = settings.http.tls_key.empty() ? 16 * kKiB : 128 * kKiB;
  return std::min(settings.http.max_connections.value_or(settings.memory_bytes / bytes_each), left_by_store);
}

size_t thread_count(const Settings& settings) {
  // Each keeps its own cache of names, and spare batches.
  return settings.http.threads.value_or(std::min<size_t>(parallel_width(), settings.memory_bytes / (64 * kMiB)));
}

/// One event loop, and the connections that stay on it.
class NetworkThread {
 public:
  NetworkThread(ServerState& server, size_t most_connections) : server_(server), most_connections_(most_connections) {}

  void start() {
    thread_ = std::jthread([this] {
      pthread_setname_np(pthread_self(), "weft-http");
      run();
    });
  }
  void join() { thread_.join(); }
  [[nodiscard]] Executor executor() { return context_.get_executor(); }
  [[nodiscard]] size_t load() const { return load_; }

  // Any thread may call these.

  void adopt(Descriptor socket, const SocketAddress& peer, TlsContext tls) {
    ++load_;
    ++open_connections();
    asio::post(context_, [this, socket = std::move(socket), peer, tls = std::move(tls)]() mutable {
      if (connections_.size() >= most_connections_) evict_one();
      try {
        AcceptedConnection::start(context_, connections_, server_, std::move(socket), peer, std::move(tls),
                                  [this] { closed(); });
      } catch (const std::exception& error) {
        spdlog::warn("dropped a connection: {}", error.what());
        return closed();
      }
      if (!reviewing_) review_later();
    });
  }

  void make_room() {
    asio::post(context_, [this] { evict_one(); });
  }

  bool responsive() {
    const bool turned = turned_.exchange(false);
    asio::post(context_, [this] { turned_ = true; });
    return turned;
  }

  void drain() {
    asio::post(context_, [this] {
      abort_at_ = steady_clock::now() + kLongestDrain;
      running_.reset();
      timer_.cancel();
    });
  }

 private:
  Activity::Counter& open_connections() { return server_.context.services.activity.connections; }

  /// Being woken costs about as much as a small write does. With a crowd of them waiting for the disk anyway, a
  /// short sleep lets the next ones be taken together.
  void run() {
    while (context_.run_one() != 0) {
      if (connections_.writing < kCrowd) continue;
      context_.poll();
      if (connections_.writing < kCrowd) continue;
      std::this_thread::sleep_for(std::min(kLongestNap, kNapPerWriter * static_cast<int>(connections_.writing)));
    }
  }

  void closed() {
    --load_;
    --open_connections();
    if (connections_.empty() && server_.draining) timer_.cancel();
  }

  void evict_one() { std::ignore = std::ranges::any_of(connections_, &AcceptedConnection::evict); }

  void review_later() {
    reviewing_ = !connections_.empty();
    if (!reviewing_) return;
    timer_.expires_after(server_.draining ? kDrainingReviewPeriod : kReviewPeriod);
    timer_.async_wait([this](const error_code&) {
      const Instant now = steady_clock::now();
      for (AcceptedConnection& connection : connections_) now < abort_at_ ? connection.review(now) : connection.abort();
      server_.lanes.review();
      review_later();
    });
  }

  ServerState& server_;
  size_t most_connections_;
  // Only `post` is called from other threads, so sockets need no locks.
  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  asio::executor_work_guard<Executor> running_{context_.get_executor()};
  Timer timer_{context_.get_executor()};
  AcceptedConnection::List connections_;
  bool reviewing_ = false;
  Instant abort_at_ = Instant::max();
  std::atomic<size_t> load_ = 0;
  std::atomic<bool> turned_ = true;
  std::jthread thread_;
};

struct Acceptor {
  asio::posix::basic_stream_descriptor<Executor> socket;
  Timer pause;
};

}  // namespace

class HttpServer::Threads {
 public:
  Threads(std::vector<Listener> listeners, const ServerContext& context, TlsContext first_tls)
      : tls(std::move(first_tls)),
        state_{context, Lanes(context.services.budget, thread_count(context.services.settings))} {
    const Settings& settings = context.services.settings;
    const size_t limit = connection_limit(settings);
    const size_t count = std::min(limit, thread_count(settings));
    most_open_ = limit + kConnectionsOverLimit;
    for (size_t thread = 0; thread < count; ++thread) network.emplace_back(state_, limit / count);

    const Executor executor = network.front().executor();
    for (Listener& listener : listeners) {
      // Accepted sockets inherit these.
      set_option(listener.socket.number(), IPPROTO_TCP, TCP_NODELAY, 1);
      set_option(listener.socket.number(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, kUnsentBytes);
      await_clients(acceptors_.emplace_back(Acceptor{{executor, listener.socket.release()}, Timer(executor)}));
    }
    for (NetworkThread& thread : network) thread.start();
  }

  void stop() {
    state_.draining = true;
    asio::post(network.front().executor(), [this] {
      for (Acceptor& acceptor : acceptors_) acceptor.socket.close();
      for (NetworkThread& thread : network) thread.drain();
    });
    for (NetworkThread& thread : network) thread.join();
  }

  TlsContext tls;  ///< Belongs to the first network thread, which accepts.
  std::deque<NetworkThread> network;

 private:
  void await_clients(Acceptor& acceptor) {
    acceptor.socket.async_wait(asio::posix::descriptor_base::wait_read,
                               [this, &acceptor](const error_code&) { accept(acceptor); });
  }

  void make_room_then_accept(Acceptor& acceptor) {
    std::ranges::max_element(network, {}, &NetworkThread::load)->make_room();
    acceptor.pause.expires_after(1ms);
    acceptor.pause.async_wait([this, &acceptor](const error_code&) { accept(acceptor); });
  }

  void accept(Acceptor& acceptor) {
    if (!acceptor.socket.is_open()) return;
    for (size_t count = 0; count < kAcceptsAtOnce; ++count) {
      if (state_.context.services.activity.connections >= most_open_) return make_room_then_accept(acceptor);
      sockaddr_in6 storage{};
      socklen_t size = sizeof storage;
      auto& address = reinterpret_cast<sockaddr&>(storage);
      Descriptor socket(accept4(acceptor.socket.native_handle(), &address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (socket.number() >= 0) {
        std::ranges::min_element(network, {}, &NetworkThread::load)
            ->adopt(std::move(socket), SocketAddress::from_system(address), tls);
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        return make_room_then_accept(acceptor);
      } else {
        break;
      }
    }
    await_clients(acceptor);
  }

  ServerState state_;
  size_t most_open_;
  std::deque<Acceptor> acceptors_;
};

HttpServer::HttpServer(std::vector<Listener> listeners, const ServerContext& context, TlsContext tls)
    : threads_(std::make_unique<Threads>(std::move(listeners), context, std::move(tls))) {}

HttpServer::~HttpServer() = default;

void HttpServer::use_certificate(TlsContext tls) {
  asio::post(threads_->network.front().executor(), [this, tls = std::move(tls)] { threads_->tls = tls; });
}

bool HttpServer::responsive() {
  return std::ranges::count_if(threads_->network, &NetworkThread::responsive) == std::ssize(threads_->network);
}

void HttpServer::stop() { threads_->stop(); }

}  // namespace weft
