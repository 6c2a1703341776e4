#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// The wrapping of a message, or of an entry of the journal: a magic, the format, compressed content and a checksum.

namespace weft::forward {

std::string frame_of(std::string_view content);
/// Throws Fault::Corrupt, Fault::Invalid for a newer format, and Fault::TooLarge for more than `most_bytes`.
std::string content_of_frame(std::string_view frame, size_t most_bytes);

}  // namespace weft::forward
