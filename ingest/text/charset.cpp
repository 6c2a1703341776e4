#include "ingest/text/charset.hpp"

#include <array>
#include <cerrno>
#include <cstdint>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {

Charset::Charset(const std::string& name) : name_(name), converter_(iconv_open("UTF-8", name.c_str())) {
  if (reinterpret_cast<intptr_t>(converter_) == -1) {
    fail(Fault::Invalid, "charset {} is not known; use a name such as windows-1252 or utf-16", Quoted{name});
  }
}

Charset::~Charset() { iconv_close(converter_); }

std::string_view Charset::convert(std::string_view input, bool last, size_t most_bytes, std::string& output) {
  char* from = const_cast<char*>(input.data());
  size_t left = input.size();
  std::array<char, 16 * kKiB> part{};
  for (int error = E2BIG; error == E2BIG && left > 0;) {
    char* to = part.data();
    size_t room = part.size();
    error = iconv(converter_, &from, &left, &to, &room) == static_cast<size_t>(-1) ? errno : 0;
    if (output.size() + (to - part.data()) > most_bytes) {
      fail(Fault::TooLarge,
           "as UTF-8 the body is larger than the limit of {} bytes; send it in parts, as `weft import` does",
           most_bytes);
    }
    output.append(part.data(), to);
    if (error == EILSEQ || (error == EINVAL && last)) {
      fail(Fault::Invalid, "the text at {} is not {}; check charset", Quoted{{from, left}}, Quoted{name_});
    }
  }
  return {from, left};
}

}  // namespace weft
