#pragma once

#include <string>
#include <string_view>

#include <iconv.h>

namespace weft {

/// Turns a stream in a named charset into UTF-8. Throws Fault::Invalid.
class Charset {
 public:
  explicit Charset(const std::string& name);
  Charset(const Charset&) = delete;
  Charset& operator=(const Charset&) = delete;
  ~Charset();

  /// Appends to `output`. Returns the end of `input` that is only part of a letter, which `last` forbids.
  /// Throws Fault::TooLarge if `output` would grow past `most_bytes`.
  std::string_view convert(std::string_view input, bool last, size_t most_bytes, std::string& output);

 private:
  std::string name_;
  iconv_t converter_;
};

}  // namespace weft
