#include "daemon/http/transport.hpp"

#include <cerrno>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

Wait after_failure(Wait if_blocked) { return errno == EAGAIN || errno == EINTR ? if_blocked : Wait::Closed; }

}  // namespace

void Transport::Free::operator()(SSL* session) const { SSL_free(session); }

Transport::Transport(int socket, TlsContext tls) : socket_(socket), tls_(std::move(tls)) {}

Transport::Read Transport::read(std::span<char> room) {
  if (tls_ || session_) return read_tls(room);
  const ssize_t bytes = recv(socket_, room.data(), room.size(), 0);
  if (bytes <= 0) return {0, bytes == 0 ? Wait::Closed : after_failure(Wait::Readable)};
  moved_bytes_ += bytes;
  return {static_cast<size_t>(bytes), Wait::Nothing};
}

Transport::Read Transport::read_tls(std::span<char> room) {
  if (!session_) {
    session_.reset(SSL_new(tls_.get()));
    if (!session_ || SSL_set_fd(session_.get(), socket_) != 1) throw std::bad_alloc();
    SSL_set_accept_state(session_.get());
    tls_.reset();
  }
  size_t bytes = 0;
  if (SSL_read_ex(session_.get(), room.data(), room.size(), &bytes) == 1) {
    moved_bytes_ += bytes;
    return {bytes, Wait::Nothing};
  }
  if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) {
    ERR_clear_error();
    session_.reset();
    fail(Fault::Invalid, "this port speaks TLS; use https://");
  }
  return {0, after_tls_failure()};
}

Wait Transport::after_tls_failure() {
  const int error = SSL_get_error(session_.get(), 0);
  ERR_clear_error();  // The queue is the thread's, and the next connection would take this error for its own.
  if (error == SSL_ERROR_WANT_READ) return Wait::Readable;
  return error == SSL_ERROR_WANT_WRITE ? Wait::Writable : Wait::Closed;
}

Wait Transport::write(Output& output) {
  auto& [first, second] = output;
  while (!first.empty() || !second.empty()) {
    if (first.empty()) std::swap(first, second);
    size_t bytes = 0;
    if (session_) {
      if (SSL_write_ex(session_.get(), first.data(), first.size(), &bytes) != 1) return after_tls_failure();
    } else {
      std::array<iovec, 2> parts{
          {{const_cast<char*>(first.data()), first.size()}, {const_cast<char*>(second.data()), second.size()}}};
      const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
      const ssize_t sent =
          second.empty() ? send(socket_, first.data(), first.size(), 0) : sendmsg(socket_, &message, 0);
      if (sent < 0) return after_failure(Wait::Writable);
      bytes = sent;
    }
    moved_bytes_ += bytes;
    const size_t of_first = std::min(bytes, first.size());
    first.remove_prefix(of_first);
    second.remove_prefix(bytes - of_first);
  }
  return Wait::Nothing;
}

void Transport::finish() {
  if (session_) {
    SSL_shutdown(session_.get());
    ERR_clear_error();
    session_.reset();
  }
  shutdown(socket_, SHUT_WR);
}

void Transport::abort() const {
  const linger at_once{1, 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool Transport::has_buffered_input() const { return session_ && SSL_pending(session_.get()) > 0; }

size_t Transport::waiting_bytes() const {
  int bytes = 0;
  ioctl(socket_, FIONREAD, &bytes);
  return bytes + (session_ ? SSL_pending(session_.get()) : 0);
}

bool Transport::client_left() const {
  pollfd watched{socket_, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace weft
