#include "net/peer.hpp"

#include <new>
#include <utility>

#include <curl/curl.h>

namespace weft {
namespace {

constexpr size_t kMostIdleConnections = 8;

}  // namespace

Peer::Peer(Options options) : options_(std::move(options)) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw std::bad_alloc();
}

Peer::Connection Peer::take() {
  if (const std::lock_guard guard(mutex_); !idle_.empty()) {
    Connection kept = std::move(idle_.back());
    idle_.pop_back();
    return kept;
  }
  Connection made(curl_multi_init(), curl_multi_cleanup);
  if (!made) throw std::bad_alloc();
  return made;
}

void Peer::keep(Connection connection) {
  const std::lock_guard guard(mutex_);
  if (idle_.size() < kMostIdleConnections) idle_.push_back(std::move(connection));
}

}  // namespace weft
