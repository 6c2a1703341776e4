#include "daemon/http/tls_context.hpp"

#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

void check(int status, std::string_view key, const std::filesystem::path& file) {
  if (status == 1) return;
  const auto error = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(error);
  fail(Fault::Invalid, "cannot use {} {}: {}; the certificate and its key are PEM files, with no pass phrase", key,
       file.string(),
       ERR_SYSTEM_ERROR(error) ? std::generic_category().message(ERR_GET_REASON(error))
                               : std::string(reason != nullptr ? reason : "not readable"));
}

}  // namespace

TlsContext load_tls_context(const HttpSettings& settings) {
  if (settings.tls_certificate.empty()) return nullptr;
  TlsContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);  // Tickets resume sessions, and take no memory here.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  check(SSL_CTX_use_certificate_chain_file(context, settings.tls_certificate.c_str()), "tls_certificate",
        settings.tls_certificate);
  check(SSL_CTX_use_PrivateKey_file(context, settings.tls_key.c_str(), SSL_FILETYPE_PEM), "tls_key", settings.tls_key);
  check(SSL_CTX_check_private_key(context), "tls_key", settings.tls_key);
  return owner;
}

}  // namespace weft
