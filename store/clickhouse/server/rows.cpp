#include "store/clickhouse/server/rows.hpp"

#include <algorithm>
#include <utility>

#include "store/disk/bytes.hpp"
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

Rows::Rows(std::unique_ptr<RoundTrip> trip, std::shared_ptr<void> kept) {
  streams_.push_back({std::move(kept), std::move(trip)});
}

Rows::Rows(std::vector<Rows> shards, Sorting sorting) : sorting_(std::move(sorting)) {
  for (Rows& shard : shards) {
    std::ranges::move(shard.streams_, std::back_inserter(streams_));
    received_bytes_ += shard.received_bytes_;
  }
}

bool Rows::buffer(size_t size) {
  Stream& stream = streams_[current_];
  while (stream.input.size() - stream.taken < size) {
    const std::string_view more = stream.trip ? stream.trip->read() : "";
    if (more.empty()) return false;
    stream.input.erase(0, stream.row_start);
    stream.taken -= std::exchange(stream.row_start, 0);
    stream.input += more;
    received_bytes_ += more.size();
  }
  return true;
}

std::string_view Rows::take(size_t size) {
  if (!buffer(size)) fail(Fault::Unavailable, "ClickHouse's answer ends in the middle of a row; send the query again");
  Stream& stream = streams_[current_];
  stream.taken += size;
  return {stream.input.data() + stream.taken - size, size};
}

bool Rows::start_row() {
  Stream& stream = streams_[current_];
  if (!buffer(1)) {
    stream.trip.reset();  // Frees its connection for the next query.
    return false;
  }
  if (stream.input[stream.taken] != kRowMark) {
    buffer(2 * kComplaintBytes);
    fail(Fault::Unavailable, "ClickHouse failed: {}",
         complaint_in(std::string_view(stream.input).substr(stream.taken)));
  }
  stream.row_start = ++stream.taken;
  return true;
}

void Rows::start_sorted_row() {
  if (!start_row()) return;
  Stream& stream = streams_[current_];
  sorting_.read_key(*this, stream.key);
  stream.taken = stream.row_start;
}

bool Rows::next_sorted() {
  if (!std::exchange(has_begun_, true)) {
    for (current_ = 0; current_ < streams_.size(); ++current_) start_sorted_row();
  } else {
    start_sorted_row();
  }
  const auto first = std::ranges::min_element(streams_, [this](const Stream& left, const Stream& right) {
    if (!left.trip || !right.trip) return left.trip != nullptr;
    return sorting_.descending ? right.key < left.key : left.key < right.key;
  });
  current_ = first - streams_.begin();
  return first->trip != nullptr;
}

bool Rows::next() {
  if (streams_.size() > 1 && sorting_.read_key) return next_sorted();
  for (; !start_row(); ++current_) {
    if (current_ + 1 == streams_.size()) return false;
  }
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

std::string Rows::bytes(size_t most_bytes) {
  if (buffer(most_bytes + 1)) fail(Fault::Unavailable, "ClickHouse's answer has more than {} bytes", most_bytes);
  return std::move(streams_[current_].input);
}

ValueType read_type(Rows& rows) {
  const auto type = rows.fixed<ValueType>();
  expect(type <= ValueType::String, "a known kind of cell from ClickHouse");
  return type;
}

Value read_value(Rows& rows, ValueType type) {
  const auto [float_bits, other_bits] = rows.fixed<std::array<uint64_t, 2>>();
  return {type, float_bits | other_bits, rows.text()};
}

}  // namespace weft::clickhouse
