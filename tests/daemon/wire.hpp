#pragma once

#include <array>
#include <string>
#include <string_view>

#include <sys/socket.h>

#include "daemon/http/receiver.hpp"
#include "daemon/system/descriptor.hpp"

namespace weft {

/// Sends `bytes` through a socket to a Receiver, `step` at a time. Returns `METHOD TARGET [BODY]` for each request
/// that came out, and `refused` if one could not.
inline std::string receive_in_steps(std::string_view bytes, size_t step) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "there are descriptors left");
  const Descriptor client(ends[0]);
  const Descriptor server(ends[1]);
  MemoryBudget budget(64 * kMiB);
  Transport transport(server.number(), nullptr);
  Receiver receiver(transport, budget.caches);
  const auto complete = [&](const auto& receive) {
    for (Wait wait; (wait = receive()) != Wait::Nothing;) {
      receiver.compact();
      if (wait == Wait::Turn) continue;
      if (bytes.empty()) return false;
      bytes.remove_prefix(send(client.number(), bytes.data(), std::min(step, bytes.size()), 0));
    }
    return true;
  };

  std::string heard;
  try {
    while (complete([&] { return receiver.receive_head(); })) {
      RequestParser parser;
      parser.read_head(receiver.take_head());
      RequestBody body(budget, 256 * kKiB, parser.content_length(), compression_named(parser.head().content_encoding));
      if (!complete([&] { return receiver.receive_body(parser, body); })) break;
      heard += fmt::format("{} {} [{}]\n", parser.head().method, parser.head().target, body.finish().view());
    }
  } catch (const Error&) {
    heard += "refused";
  }
  return heard;
}

}  // namespace weft
