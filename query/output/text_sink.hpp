#pragma once

#include <memory>

#include "query/output/format.hpp"
#include "query/output/sink.hpp"

namespace weft {

/// Writes rows in a text format. It holds about `max_bytes` of text.
std::unique_ptr<Sink> text_sink(MakeFormat make_format, const Heading& heading, const TextStyle& style,
                                size_t max_bytes);

}  // namespace weft
