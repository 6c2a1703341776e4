#include "ingest/text/text.hpp"

#include <cstring>

#define XXH_INLINE_ALL
#include <simdjson.h>
#include <xxhash.h>

namespace weft {

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

uint64_t hash_text(std::string_view text, uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

const char* find_byte(const char* at, const char* end, char byte) {
  const void* found = std::memchr(at, byte, end - at);
  return found == nullptr ? end : static_cast<const char*>(found);
}

uint64_t count_line_feeds(std::string_view text) {
  uint64_t count = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
  return count;
}

}  // namespace weft
