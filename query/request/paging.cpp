#include "query/request/paging.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>
#include <xxhash.h>

#include "query/request/parameter_values.hpp"

namespace weft {
namespace {

// In hexadecimal: a checksum of the rest, now, the time, the sensor, a zero and the column.
constexpr size_t kNowAt = sizeof(uint32_t);
constexpr size_t kTimeAt = kNowAt + sizeof(Time);
constexpr size_t kNamesAt = kTimeAt + sizeof(Time);

unsigned char* at(std::string& bytes, size_t offset) { return reinterpret_cast<unsigned char*>(bytes.data()) + offset; }

}  // namespace

Paging::Paging(const QueryRequest& request, std::string kind)
    : kind_(std::move(kind)),
      limit_(parsed(request.parameters, "limit", parse_count).value_or(std::numeric_limits<uint64_t>::max())),
      start_(parsed(request.parameters, "cursor", [this](std::string_view text) { return parse(text); })),
      now_(start_ ? start_->now : request.resources.now) {}

std::string Paging::cursor_at(Time time, std::string_view sensor, std::string_view column) const {
  std::string bytes(kNamesAt, '\0');
  bytes.append(sensor).append(1, '\0').append(column);
  boost::endian::store_big_s64(at(bytes, kNowAt), now_);
  boost::endian::store_big_s64(at(bytes, kTimeAt), time);
  boost::endian::store_big_u32(at(bytes, 0), checksum(bytes));
  return boost::algorithm::hex_lower(bytes);
}

Cursor Paging::parse(std::string_view text) const {
  std::string bytes;
  if (text.size() % 2 == 0 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
    boost::algorithm::unhex(text, std::back_inserter(bytes));
  }
  const size_t zero = bytes.find('\0', kNamesAt);
  if (zero == std::string::npos || boost::endian::load_big_u32(at(bytes, 0)) != checksum(bytes)) {
    fail(Fault::Invalid,
         "this is not the `next` of a result; pass that unchanged, with the same order, desc and shape");
  }
  return {boost::endian::load_big_s64(at(bytes, kNowAt)), boost::endian::load_big_s64(at(bytes, kTimeAt)),
          bytes.substr(kNamesAt, zero - kNamesAt), bytes.substr(zero + 1)};
}

uint32_t Paging::checksum(std::string_view bytes) const {
  return XXH32(bytes.data() + kNowAt, bytes.size() - kNowAt, XXH32(kind_.data(), kind_.size(), 0));
}

}  // namespace weft
