#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "store/model/ids.hpp"
#include "store/model/time.hpp"

namespace weft {

static_assert(std::endian::native == std::endian::little, "files are little-endian, and read in place");

inline uint64_t zigzag(int64_t number) {
  return static_cast<uint64_t>(number) << 1U ^ static_cast<uint64_t>(number >> 63);
}
inline int64_t unzigzag(uint64_t code) { return static_cast<int64_t>(code >> 1U ^ (0 - (code & 1U))); }

uint64_t checksum(std::string_view bytes, uint64_t salt = 0);

/// For boost's hash maps, keyed by text of any type.
struct TextHash {
  using is_transparent = void;
  using is_avalanching = void;
  size_t operator()(std::string_view text) const { return checksum(text); }
};

/// Throws Fault::Corrupt.
[[noreturn]] void fail_corrupt(const char* expected);

/// Stored bytes can be anything, so what a decoder relies on is checked with this.
inline void expect(bool holds, const char* expected) {
  if (!holds) [[unlikely]] {
    fail_corrupt(expected);
  }
}

/// A growing array of bytes. From 4 KiB on it is page-aligned, as direct writes need.
class ByteWriter {
 public:
  /// Adds `size` unset bytes and returns them. `kSlack` more may be scribbled on.
  char* extend(size_t size) {
    if (size_ + size + kSlack > capacity_) grow(size_ + size + kSlack);
    size_ += size;
    return bytes_.get() + size_ - size;
  }
  void truncate(size_t size) { size_ = size; }

  template <typename T>
  void fixed(T value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }
  void varint(uint64_t number) {
    for (; number >= 0x80; number >>= 7U) fixed<uint8_t>(number | 0x80U);
    fixed<uint8_t>(number);
  }
  void signed_varint(int64_t number) { varint(zigzag(number)); }
  void id(CatalogId auto id) { varint(number_of(id)); }
  void raw(std::string_view bytes) { bytes.copy(extend(bytes.size()), bytes.size()); }
  void text(std::string_view bytes) {
    varint(bytes.size());
    raw(bytes);
  }
  void times(TimeRange range) {
    signed_varint(range.first);
    varint(static_cast<uint64_t>(range.last) - static_cast<uint64_t>(range.first));
  }
  /// Appends the checksum of everything from `start` on.
  void append_checksum(size_t start, uint64_t salt = 0) { fixed(checksum(view().substr(start), salt)); }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] char* data() { return bytes_.get(); }
  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }

  static constexpr size_t kSlack = 64;

 private:
  void grow(size_t capacity);

  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<char, Free> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// Reads what a ByteWriter wrote. Throws Fault::Corrupt rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}
  /// Reads what precedes the checksum of `ByteWriter::append_checksum`, having verified it.
  static ByteReader verified(std::string_view bytes, uint64_t salt = 0);

  std::string_view raw(size_t size) {
    expect(size <= rest_.size(), "more bytes");
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <typename T>
  T fixed() {
    T value;
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
  }
  uint64_t varint() {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<uint8_t>();
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    fail_corrupt("a number of at most 64 bits");
  }
  uint64_t varint_up_to(uint64_t most) {
    const uint64_t number = varint();
    expect(number <= most, "a smaller number");
    return number;
  }
  /// The length of a list whose every item takes a byte or more.
  size_t count() { return varint_up_to(rest_.size()); }
  int64_t signed_varint() { return unzigzag(varint()); }
  template <CatalogId Id>
  Id id() {
    return static_cast<Id>(varint_up_to(INT32_MAX));
  }
  std::string_view text() { return raw(varint()); }
  TimeRange times() {
    const Time first = signed_varint();
    return {first, static_cast<Time>(static_cast<uint64_t>(first) + varint())};
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace weft
