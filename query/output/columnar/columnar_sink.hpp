#pragma once

#include <memory>

#include "query/output/sink.hpp"
#include "query/output/time_text.hpp"
#include "store/model/memory_budget.hpp"

// Each looks over the whole page first, since a file's types precede its rows. Times are in nanoseconds, unless the
// style's epoch is milliseconds or microseconds.

namespace weft {

std::unique_ptr<Sink> arrow_sink(const Heading& heading, const TimeStyle& times, MemoryPool& memory);
std::unique_ptr<Sink> parquet_sink(const Heading& heading, const TimeStyle& times, MemoryPool& memory);

}  // namespace weft
