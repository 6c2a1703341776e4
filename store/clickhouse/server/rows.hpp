#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "net/round_trip.hpp"
#include "store/model/value.hpp"

namespace weft::clickhouse {

/// The first column of every result. ClickHouse reports a late failure as text in the body, and this tells it from a
/// row.
constexpr uint8_t kRowMark = 1;

/// The first line of an error of ClickHouse's, fit for a message.
std::string complaint_in(std::string_view body);

class Rows;

/// How each shard has sorted its rows, so that they can be merged into one order.
struct Sorting {
  struct Key {
    int64_t before_text = 0;
    std::string text;
    int64_t after_text = 0;
    auto operator<=>(const Key&) const = default;
  };

  /// Reads a key from the start of a row, which is then read anew. Without it, one shard's rows follow another's.
  std::function<void(Rows&, Key&)> read_key;
  bool descending = false;
};

/// A result in RowBinary, read as it arrives. Throws Fault::Unavailable if it ends in an error or is cut short.
class Rows {
 public:
  /// `kept` lives as long as `trip`.
  explicit Rows(std::unique_ptr<RoundTrip> trip, std::shared_ptr<void> kept = {});
  /// Joins one or more results, of which nothing has been read.
  Rows(std::vector<Rows> shards, Sorting sorting);

  /// Waits for that much of one server's answer, or for its end.
  void read_ahead(size_t bytes) { buffer(bytes); }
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
  /// All of one server's answer, of which nothing has been read. Throws if it has more than `most_bytes`.
  std::string bytes(size_t most_bytes);
  [[nodiscard]] uint64_t received_bytes() const { return received_bytes_; }

 private:
  /// One server's answer.
  struct Stream {
    std::shared_ptr<void> kept;
    std::unique_ptr<RoundTrip> trip;  ///< Null after the last row.
    std::string input;
    size_t row_start = 0;
    size_t taken = 0;
    Sorting::Key key;
  };

  /// These act on the current stream.
  bool buffer(size_t size);
  std::string_view take(size_t size);
  bool start_row();
  void start_sorted_row();

  bool next_sorted();

  std::vector<Stream> streams_;
  size_t current_ = 0;
  Sorting sorting_;
  bool has_begun_ = false;
  uint64_t received_bytes_ = 0;
};

/// Reads a `kind`. Throws Fault::Corrupt.
ValueType read_type(Rows& rows);
/// Reads the `num`, `bits` and `str` of a cell of that kind. Its text lasts until the next read.
Value read_value(Rows& rows, ValueType type);
inline Value read_value(Rows& rows) { return read_value(rows, read_type(rows)); }

}  // namespace weft::clickhouse
