#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

namespace weft {

/// Whose fault an error is, and so which HTTP status it gets.
enum class Fault {
  Invalid,       ///< 400
  Unauthorized,  ///< 401
  Forbidden,     ///< 403
  NotFound,      ///< 404
  TooLarge,      ///< 413
  Corrupt,       ///< 500: stored bytes fail their checksum or make no sense.
  Unavailable,   ///< 503: overloaded, out of disk, failing or stopping. Retrying is safe.
};

/// An operating error. Its message is shown to users: it names the cause, and what to change.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

[[noreturn]] void throw_error(Fault fault, fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
[[noreturn]] void fail(Fault fault, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw_error(fault, format, fmt::make_format_args(arguments...));
}

[[noreturn]] void abort_on_bug(const char* claim, std::source_location where);

/// Aborts, in release builds too, unless `holds`. For bugs only: outside bytes never reach it.
inline void require(bool holds, const char* claim, std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    abort_on_bug(claim, where);
  }
}

}  // namespace weft
