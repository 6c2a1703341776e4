#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "tools/benchmark/load/descriptor.hpp"

namespace weft::load {

/// The part of a request that the kernel sends straight from a file.
struct FileRange {
  int descriptor = -1;
  off_t offset = 0;
  std::size_t size = 0;
};

/// Keeps one request in flight on each of a number of kept-alive connections, on the calling thread.
/// Answers are read whole and dropped. A 503 is retried; any other failure, or two silent minutes, throws.
class HttpClient {
 public:
  HttpClient(std::uint16_t port, std::size_t connections);
  ~HttpClient();

  /// Waits for a free connection, and starts to send `bytes` and then `tail` on it.
  void send(std::string_view bytes, FileRange tail = {});

  /// Waits for every answer.
  void finish();

  std::size_t retries() const;

 private:
  class Connection;

  void poll();

  Descriptor epoll_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<Connection*> idle_;
  std::vector<char> scratch_;
};

}  // namespace weft::load
