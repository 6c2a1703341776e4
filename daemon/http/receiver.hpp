#pragma once

#include <string>
#include <string_view>

#include "daemon/http/request_body.hpp"
#include "daemon/http/request_parser.hpp"
#include "daemon/http/transport.hpp"

namespace weft {

/// Reads a connection's requests, each step as far as it can go without waiting. It keeps only the bytes that are not
/// yet used, and data that needs no inflating goes straight from the socket into its body. Bad input throws `Error`.
class Receiver {
 public:
  /// `unused` bounds what all connections keep while they wait.
  Receiver(Transport& transport, MemoryPool& unused) : transport_(transport), memory_(unused) {}

  Wait receive_head();
  /// After `receive_head`. Valid until the next step.
  std::string_view take_head();
  Wait receive_body(RequestParser& parser, RequestBody& body);
  /// Throws away whatever comes.
  Wait discard();

  [[nodiscard]] bool has_input() const { return !rest_.empty() || transport_.has_buffered_input(); }
  /// Call before waiting. Frees what is used, and throws Fault::Unavailable if there is no room for the rest.
  void compact();

 private:
  Wait fill(size_t most_bytes);
  [[nodiscard]] bool find_head();
  Wait advance_body(RequestParser& parser, RequestBody& body);
  void keep_only_unused();

  Transport& transport_;
  Reservation memory_;
  std::string input_;
  std::string_view data_;  ///< In `input_`: of the body, parsed but not yet taken. `rest_` follows it.
  std::string_view rest_;  ///< The end of `input_`, not yet parsed.
  size_t head_bytes_ = 0;  ///< Of `rest_`: those searched for the head's end, or with it found, the head's.
};

}  // namespace weft
