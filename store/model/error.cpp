#include "store/model/error.hpp"

#include <cstdio>
#include <cstdlib>

namespace weft {

void throw_error(Fault fault, fmt::string_view format, fmt::format_args arguments) {
  throw Error(fault, fmt::vformat(format, arguments));
}

void abort_on_bug(const char* claim, std::source_location where) {
  fmt::print(stderr, "bug at {}:{}: expected that {}\n", where.file_name(), where.line(), claim);
  std::abort();
}

}  // namespace weft
