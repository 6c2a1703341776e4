#pragma once

#include <string>

#include "daemon/routes/route.hpp"

namespace weft {

/// How the client can tell where a body ends.
enum class Framing { Length, Chunks, Close };

/// `connection` is the value of that header, or empty for none.
void append_response_head(const Response& response, Framing framing, std::string_view connection, std::string& out);

/// Makes `piece` a chunk: appends what goes before it to `head`, and what goes after it to itself.
void frame_chunk(bool last, std::string& head, std::string& piece);

}  // namespace weft
