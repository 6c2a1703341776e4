#pragma once

#include <string_view>

namespace weft::columnar {

constexpr std::string_view kArrowMediaType = "application/vnd.apache.arrow.stream";
constexpr std::string_view kParquetMediaType = "application/vnd.apache.parquet";

}  // namespace weft::columnar
