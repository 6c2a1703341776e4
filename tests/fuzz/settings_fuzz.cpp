#include "config/settings.hpp"
#include "store/model/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (text.find("_file") != std::string_view::npos) return -1;  // It would open whatever path was made up.
  const weft::Settings settings = weft::parse_settings(text, {.memory = "1GiB"});
  const weft::SocketAddress& address = settings.http.listen;
  weft::require(weft::SocketAddress::parse(address.text()) == address, "an address reads back");
  return 0;
} catch (const weft::Error&) {
  return 0;
}
