#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "tools/benchmark/load/system_calls.hpp"

namespace weft::load {

using Clock = std::chrono::steady_clock;

/// The part of a request that the kernel sends straight from a file.
struct FileRange {
  int descriptor = -1;
  off_t offset = 0;
  std::size_t size = 0;
};

/// Keeps one request in flight on each of a number of kept-alive connections, on the calling thread.
/// Answers are read whole and dropped. A 503 is retried for up to two minutes; any other failure throws.
/// The client in net/ needs a thread for each connection, and nearly three times the CPU, which the server then lacks.
class HttpClient {
 public:
  HttpClient(std::uint16_t port, std::size_t connections);
  ~HttpClient();

  /// Waits for a free connection, and starts to send `bytes` and then `tail` on it.
  void send(std::string_view bytes, FileRange tail = {});

  /// Waits for every answer.
  void finish();

  std::size_t retries() const { return retries_; }

 private:
  class Connection;
  struct Resting {
    Connection* connection;
    Clock::time_point until;
  };

  void poll();

  Descriptor epoll_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<Connection*> idle_;
  std::deque<Resting> resting_;
  std::vector<char> scratch_;
  std::size_t retries_ = 0;
};

}  // namespace weft::load
