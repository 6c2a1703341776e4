#pragma once

#include <string>

namespace weft::clickhouse {

/// Any bytes, as a string literal. Names become SQL here and nowhere else.
std::string literal(std::string_view bytes);

}  // namespace weft::clickhouse
