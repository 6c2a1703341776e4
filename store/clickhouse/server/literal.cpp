#include "store/clickhouse/server/literal.hpp"

#include <fmt/core.h>

namespace weft::clickhouse {

std::string literal(std::string_view bytes) {
  std::string text = "'";
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\') {
      text += byte;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return text + "'";
}

}  // namespace weft::clickhouse
