#pragma once

#include <memory>

#include <openssl/types.h>

#include "config/settings.hpp"

namespace weft {

using TlsContext = std::shared_ptr<SSL_CTX>;

/// Reads the certificate chain and the key: null if the settings name none. Throws Fault::Invalid.
TlsContext load_tls_context(const HttpSettings& settings);

}  // namespace weft
