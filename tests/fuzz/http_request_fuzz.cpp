#include "daemon/routes/route_table.hpp"
#include "tests/daemon/wire.hpp"

namespace weft {
namespace {

const Gate& gate(bool with_token) {
  static const Gate open{Settings{}};
  static const Gate guarded{Settings{.tokens = {{"t", hash_secret("never guessed"), {Scope::Admin}}}}};
  return with_token ? guarded : open;
}

void route_and_admit(std::string_view bytes) try {
  RequestParser parser;
  parser.read_head(bytes);
  const RequestHead& head = parser.head();
  find_route(head.method, head.target);
  const Caller caller{head.authorization, {}, head.host, head.origin, head.fetch_site};
  std::ignore = gate(false).identify(caller, Need::Read);
  std::ignore = gate(true).identify(caller, Need::Read);
  require(false, "no request without the token is admitted");
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  weft::route_and_admit(bytes);
  // How soon a fault shows may depend on where the bytes are cut; the requests before it may not.
  const std::string whole = weft::receive_in_steps(bytes, 4096);
  const std::string cut = weft::receive_in_steps(bytes, 1 + size % 13);
  weft::require(whole.starts_with(cut) || cut.starts_with(whole), "requests do not depend on where bytes are cut");
  return 0;
}
