#include "net/connection.hpp"

#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

std::string first_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  if (ERR_GET_LIB(code) == ERR_LIB_BIO && ERR_GET_REASON(code) == ERR_R_SYS_LIB) return "the host is not known";
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "the connection was closed" : reason;
}

}  // namespace

Connection::Connection(const Peer& peer) : stream_(nullptr, BIO_free_all) {
  ERR_clear_error();
  connect(peer);
  if (peer.url.tls) start_tls(peer);
  set_patience(peer.patience);
}

void Connection::connect(const Peer& peer) {
  BIO_ADDRINFO* found = nullptr;
  BIO_lookup(peer.url.host.c_str(), peer.url.port.c_str(), BIO_LOOKUP_CLIENT, AF_UNSPEC, SOCK_STREAM, &found);
  const std::unique_ptr<BIO_ADDRINFO, void (*)(BIO_ADDRINFO*)> addresses(found, BIO_ADDRINFO_free);
  for (const BIO_ADDRINFO* address = found; address != nullptr; address = BIO_ADDRINFO_next(address)) {
    socket_ = BIO_socket(BIO_ADDRINFO_family(address), SOCK_STREAM, 0, 0);
    if (socket_ < 0) continue;
    stream_.reset(BIO_new_socket(socket_, BIO_CLOSE));
    if (!stream_) throw std::bad_alloc();
    set_patience(peer.connect_patience);
    if (BIO_connect(socket_, BIO_ADDRINFO_address(address), BIO_SOCK_NODELAY) == 1) {
      return ERR_clear_error();  // Of the host's addresses that were tried first.
    }
  }
  // OpenSSL records no error for a connection that is still under way.
  fail(Fault::Unavailable, "cannot connect to {}: {}; {}", peer.url.authority,
       ERR_peek_error() == 0 ? "it timed out" : first_error(), peer.if_unreachable);
}

void Connection::set_patience(std::chrono::milliseconds patience) const {
  const timeval limit{.tv_sec = patience.count() / 1000, .tv_usec = patience.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(socket_, SOL_SOCKET, option, &limit, sizeof limit);
}

void Connection::start_tls(const Peer& peer) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (peer.ca_file.empty() ? SSL_CTX_set_default_verify_paths(context.get()) != 1
                           : SSL_CTX_load_verify_file(context.get(), peer.ca_file.c_str()) != 1) {
    fail(Fault::Invalid, "cannot read certificates from {}: {}", peer.ca_file, first_error());
  }
  BIO* tls = BIO_new_ssl(context.get(), 1);
  if (tls == nullptr) throw std::bad_alloc();
  stream_.reset(BIO_push(tls, stream_.release()));
  SSL* session = nullptr;
  BIO_get_ssl(tls, &session);
  std::string host = peer.url.host;
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    if (SSL_set1_host(session, host.c_str()) != 1) fail(Fault::Invalid, "{} is not a host name", host);
    SSL_set_tlsext_host_name(session, host.data());
  }
  if (BIO_do_handshake(tls) == 1) return;
  if (const auto verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    fail(Fault::Invalid, "the certificate of {} is not trusted: {}; {}", host, X509_verify_cert_error_string(verdict),
         peer.if_untrusted);
  }
  fail(Fault::Unavailable, "no TLS from {}: {}; if it speaks plain HTTP, use http://", peer.url.authority,
       first_error());
}

bool Connection::timed_out() const { return BIO_should_retry(stream_.get()) != 0; }

void Connection::interrupt() const { shutdown(socket_, SHUT_RDWR); }

bool Connection::write(std::string_view bytes) {
  for (size_t written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    if (BIO_write_ex(stream_.get(), bytes.data(), bytes.size(), &written) != 1) return false;
  }
  return true;
}

size_t Connection::read(std::span<char> bytes) {
  size_t size = 0;
  return BIO_read_ex(stream_.get(), bytes.data(), bytes.size(), &size) == 1 ? size : 0;
}

}  // namespace weft
