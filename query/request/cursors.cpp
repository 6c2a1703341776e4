#include "query/request/cursors.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>
#include <xxhash.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

// In hexadecimal: a checksum of the rest, now, the time, and the sensor, column and table with zeros between.
constexpr size_t kNowAt = sizeof(uint32_t);
constexpr size_t kTimeAt = kNowAt + sizeof(Time);
constexpr size_t kNamesAt = kTimeAt + sizeof(Time);

unsigned char* byte_at(std::string& bytes, size_t offset) {
  return reinterpret_cast<unsigned char*>(bytes.data()) + offset;
}

std::string take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find('\0'));
  names.remove_prefix(std::min(name.size() + 1, names.size()));
  return std::string(name);
}

}  // namespace

std::string Cursors::at(const RowName& row) const {
  std::string bytes(kNamesAt, '\0');
  bytes.append(row.sensor).append(1, '\0').append(row.column).append(1, '\0').append(row.table);
  boost::endian::store_big_s64(byte_at(bytes, kNowAt), now_);
  boost::endian::store_big_s64(byte_at(bytes, kTimeAt), row.time);
  boost::endian::store_big_u32(byte_at(bytes, 0), checksum(bytes));
  return boost::algorithm::hex_lower(bytes);
}

RowName Cursors::resume(std::string_view text) {
  std::string bytes;
  if (text.size() % 2 == 0 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
    boost::algorithm::unhex(text, std::back_inserter(bytes));
  }
  if (bytes.size() < kNamesAt || boost::endian::load_big_u32(byte_at(bytes, 0)) != checksum(bytes)) {
    fail(Fault::Invalid,
         "this is not the `next` of a result; pass that unchanged, with the same order, desc and shape");
  }
  now_ = boost::endian::load_big_s64(byte_at(bytes, kNowAt));
  std::string_view names = std::string_view(bytes).substr(kNamesAt);
  return {boost::endian::load_big_s64(byte_at(bytes, kTimeAt)), take_name(names), take_name(names), take_name(names)};
}

uint32_t Cursors::checksum(std::string_view bytes) const {
  return XXH32(bytes.data() + kNowAt, bytes.size() - kNowAt, XXH32(kind_.data(), kind_.size(), 0));
}

}  // namespace weft
