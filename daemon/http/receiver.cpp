#include "daemon/http/receiver.hpp"

#include <algorithm>
#include <array>

#include "config/memory_size.hpp"

namespace weft {
namespace {

constexpr size_t kLongestHeadBytes = 64 * kKiB;
/// Holds a head and a few readings, yet leaves nearly all of a large body to be read without a copy.
constexpr size_t kHeadReadBytes = 4 * kKiB;
constexpr size_t kBodyReadBytes = 32 * kKiB;
constexpr size_t kTurnBytes = 4 * kMiB;
/// Every connection may keep this much.
constexpr size_t kFreeBytes = 256;

std::span<char> scratch() {
  thread_local std::array<char, kBodyReadBytes> bytes;
  return bytes;
}

}  // namespace

void Receiver::keep_only_unused() {
  input_.erase(0, input_.size() - data_.size() - rest_.size());
  data_ = std::string_view(input_).substr(0, data_.size());
  rest_ = std::string_view(input_).substr(data_.size());
}

void Receiver::compact() {
  const size_t unused = data_.size() + rest_.size();
  if (input_.capacity() > std::max(kFreeBytes, unused * 2)) {
    keep_only_unused();
    input_.shrink_to_fit();
    keep_only_unused();
  }
  const size_t counted = input_.capacity() > kFreeBytes ? input_.capacity() : 0;
  if (counted != memory_.bytes() && !memory_.try_resize(counted)) {
    fail(Fault::Unavailable, "too many requests are waiting; retry shortly");
  }
}

Wait Receiver::fill(size_t most_bytes) {
  const auto [bytes, wait] = transport_.read(scratch().first(most_bytes));
  if (bytes == 0) return wait;
  keep_only_unused();
  input_.append(scratch().data(), bytes);
  rest_ = input_;
  return Wait::Nothing;
}

/// Beast could find the end too, but then each connection that trickles its head would hold a parser.
bool Receiver::find_head() {
  // Small clients often send a line ending after the body.
  while (rest_.starts_with('\r') || rest_.starts_with('\n')) rest_.remove_prefix(1);
  if (rest_.empty()) return false;
  if (rest_[0] < 'A' || rest_[0] > 'z') fail(Fault::Invalid, "this is not HTTP; if it is TLS, use http:// instead");
  for (size_t end = head_bytes_; (end = rest_.find('\n', end)) != std::string_view::npos;) {
    const std::string_view head = rest_.substr(0, ++end);
    // A head whose lines lack the CR ends too, so that the parser can say so.
    if (head.ends_with("\n\r\n") || head.ends_with("\n\n")) {
      head_bytes_ = end;
      return true;
    }
  }
  head_bytes_ = rest_.size();
  return false;
}

Wait Receiver::receive_head() {
  for (size_t reads = 0; !find_head(); ++reads) {
    if (rest_.size() >= kLongestHeadBytes) {
      fail(Fault::TooLarge, "the URL and headers are longer than the limit of {}; send a long query to POST /v1/query",
           format_size(kLongestHeadBytes));
    }
    if (reads * kHeadReadBytes > kLongestHeadBytes) return Wait::Turn;
    if (const Wait wait = fill(kHeadReadBytes); wait != Wait::Nothing) return wait;
  }
  return Wait::Nothing;
}

std::string_view Receiver::take_head() {
  const std::string_view head = rest_.substr(0, std::exchange(head_bytes_, 0));
  rest_.remove_prefix(head.size());
  return head;
}

Wait Receiver::advance_body(RequestParser& parser, RequestBody& body) {
  if (data_.empty() && !body.has_backlog()) data_ = parser.read_body(rest_);
  const bool holds_data = !data_.empty() || body.has_backlog();
  if (!holds_data && parser.done()) return Wait::Nothing;
  if (!holds_data && (body.compressed() || parser.data_ahead() == 0)) {
    if (rest_.size() >= kLongestHeadBytes) fail(Fault::Invalid, "a chunk's size line, or the trailer, never ends");
    return fill(body.compressed() ? kBodyReadBytes : kHeadReadBytes);
  }

  if (body.full() && !body.grow(data_.size() + (parser.done() ? 0 : transport_.waiting_bytes()))) return Wait::Room;
  if (holds_data) {
    body.take(data_);
    return Wait::Nothing;
  }
  const std::span<char> room = body.room().first(std::min<uint64_t>(body.room().size(), parser.data_ahead()));
  const auto [bytes, wait] = transport_.read(room);
  std::string_view data(room.data(), bytes);
  body.commit(parser.read_body(data).size());
  return wait;
}

Wait Receiver::receive_body(RequestParser& parser, RequestBody& body) {
  const auto progress = [&] { return body.size() + transport_.moved_bytes(); };
  for (const uint64_t start = progress(); !parser.done() || !data_.empty() || body.has_backlog();) {
    if (progress() - start > kTurnBytes) return Wait::Turn;
    if (const Wait wait = advance_body(parser, body); wait != Wait::Nothing) return wait;
  }
  return Wait::Nothing;
}

Wait Receiver::discard() {
  data_ = rest_ = {};
  for (size_t bytes = 0; bytes < kTurnBytes;) {
    const Transport::Read read = transport_.read(scratch());
    if (read.bytes == 0) return read.wait;
    bytes += read.bytes;
  }
  return Wait::Turn;
}

}  // namespace weft
