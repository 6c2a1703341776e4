#pragma once

#include <cstring>
#include <memory>
#include <string>

#include "net/round_trip.hpp"

namespace weft::clickhouse {

/// The first column of every result. ClickHouse reports a late failure as text in the body, and this tells it from a
/// row.
constexpr uint8_t kRowMark = 1;

/// The first line of an error of ClickHouse's, fit for a message.
std::string complaint_in(std::string_view body);

/// A result in RowBinary, read as it arrives. Throws Fault::Unavailable if it ends in an error or is cut short.
class Rows {
 public:
  explicit Rows(std::unique_ptr<RoundTrip> trip) : trip_(std::move(trip)) {}

  /// Moves to the next row, if there is one. All of the last must have been read.
  bool next();

  template <typename T>
  T fixed() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  /// It lasts until the next call.
  std::string_view text();
  [[nodiscard]] uint64_t received_bytes() const { return received_bytes_; }

 private:
  bool buffer(size_t size);
  std::string_view take(size_t size);

  std::unique_ptr<RoundTrip> trip_;
  std::string input_;
  size_t taken_ = 0;
  uint64_t received_bytes_ = 0;
};

}  // namespace weft::clickhouse
