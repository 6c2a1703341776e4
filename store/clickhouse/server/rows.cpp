#include "store/clickhouse/server/rows.hpp"

#include <algorithm>
#include <utility>

#include "store/model/error.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kComplaintBytes = 400;

}  // namespace

std::string complaint_in(std::string_view body) {
  if (const size_t code = body.find("Code: "); code != std::string_view::npos) body.remove_prefix(code);
  std::string line(body.substr(0, std::min(body.find('\n'), kComplaintBytes)));
  std::ranges::replace_if(line, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
  return line;
}

bool Rows::buffer(size_t size) {
  while (input_.size() - taken_ < size) {
    const std::string_view more = trip_ ? trip_->read() : "";
    if (more.empty()) return false;
    input_.erase(0, std::exchange(taken_, 0));
    input_ += more;
    received_bytes_ += more.size();
  }
  return true;
}

std::string_view Rows::take(size_t size) {
  if (!buffer(size)) fail(Fault::Unavailable, "ClickHouse's answer ends in the middle of a row; send the query again");
  taken_ += size;
  return {input_.data() + taken_ - size, size};
}

bool Rows::next() {
  if (!buffer(1)) {
    trip_.reset();  // Frees its connection for the next query.
    return false;
  }
  if (input_[taken_] != kRowMark) {
    buffer(2 * kComplaintBytes);
    fail(Fault::Unavailable, "ClickHouse failed: {}", complaint_in(std::string_view(input_).substr(taken_)));
  }
  ++taken_;
  return true;
}

std::string_view Rows::text() {
  uint32_t size = 0;
  for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 32; shift += 7) {
    byte = fixed<uint8_t>();
    size |= (byte & 0x7FU) << shift;
  }
  return take(size);
}

}  // namespace weft::clickhouse
