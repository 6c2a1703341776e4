#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft {

/// `4096`, `64KiB`, `1.5GiB`, `100 MB`. Throws Fault::Invalid, also for a size outside the bounds.
size_t parse_size(std::string_view text, size_t least, size_t most);
/// In the largest binary unit that divides it.
std::string format_size(size_t bytes);

/// The machine's memory, or the tightest limit of this process's control group and those above it.
size_t machine_memory_bytes();

}  // namespace weft
