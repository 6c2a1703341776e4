#include "tools/weft/connection.hpp"

#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr timeval kPatience{.tv_sec = 600, .tv_usec = 0};

std::string first_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  if (ERR_GET_LIB(code) == ERR_LIB_BIO && ERR_GET_REASON(code) == ERR_R_SYS_LIB) return "the host is not known";
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "the connection was closed" : reason;
}

}  // namespace

Connection::Connection(const Address& address)
    : stream_(BIO_new_connect(fmt::format("{}:{}", address.host, address.port).c_str()), BIO_free_all) {
  if (stream_) BIO_set_conn_mode(stream_.get(), BIO_SOCK_NODELAY);
  if (!stream_ || BIO_do_connect(stream_.get()) != 1) {
    fail(Fault::Unavailable, "cannot connect to {}:{}: {}; start weftd, or check --url", address.host, address.port,
         first_error());
  }
  ERR_clear_error();  // Of the host's addresses that were tried first.
  const auto socket = static_cast<int>(BIO_get_fd(stream_.get(), nullptr));
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket, SOL_SOCKET, option, &kPatience, sizeof kPatience);
  if (address.tls) start_tls(address);
}

void Connection::start_tls(const Address& address) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (address.ca_file.empty() ? SSL_CTX_set_default_verify_paths(context.get()) != 1
                              : SSL_CTX_load_verify_file(context.get(), address.ca_file.c_str()) != 1) {
    fail(Fault::Invalid, "cannot read certificates from {}: {}", address.ca_file, first_error());
  }
  BIO* tls = BIO_new_ssl(context.get(), 1);
  if (tls == nullptr) throw std::bad_alloc();
  stream_.reset(BIO_push(tls, stream_.release()));
  SSL* session = nullptr;
  BIO_get_ssl(tls, &session);
  std::string host = address.host.starts_with('[') ? address.host.substr(1, address.host.size() - 2) : address.host;
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    if (SSL_set1_host(session, host.c_str()) != 1) fail(Fault::Invalid, "{} is not a host name", host);
    SSL_set_tlsext_host_name(session, host.data());
  }
  if (BIO_do_handshake(tls) == 1) return;
  if (const auto verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    fail(Fault::Invalid,
         "the certificate of {} is not trusted: {}; check the host in --url, or name its authority with --ca", host,
         X509_verify_cert_error_string(verdict));
  }
  fail(Fault::Unavailable, "no TLS from {}:{}: {}; if it speaks plain HTTP, use http://", host, address.port,
       first_error());
}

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
