#include "daemon/handler/request.hpp"

#include <algorithm>

namespace weft {

void reserve(const Request& request, size_t bytes) {
  // Each thread may use this much uncounted, so that a small change never waits for queries.
  constexpr size_t kUncountedBytes = 16 * kKiB;
  if (bytes > kUncountedBytes) request.memory.resize(request.memory.bytes() + bytes, "send a shorter request");
}

size_t decoded_form_bytes(std::string_view form) {
  return (std::ranges::count(form, '&') + 1) * 2 * sizeof(Parameters::Entry) + 2 * form.size();
}

}  // namespace weft
