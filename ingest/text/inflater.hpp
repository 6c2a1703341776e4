#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weft {

enum class Compression { Gzip, Zstd };

/// What a Content-Encoding header names; nothing for none or `identity`. Throws Fault::Invalid for any other.
std::optional<Compression> compression_named(std::string_view content_encoding);

/// Inflates a stream as it arrives; members or frames may follow each other. Damage throws Fault::Invalid.
class Inflater {
 public:
  /// Output past `limit_bytes` throws Fault::TooLarge, and so does a zstd window past what `zstd --long` makes.
  Inflater(Compression compression, size_t limit_bytes);
  ~Inflater();

  /// Takes from the front of `input`, and returns the bytes written. If they fill `output`, call again.
  size_t inflate(std::string_view& input, std::span<char> output);
  /// Takes all of `input`, and appends to `output`.
  void append(std::string_view input, std::string& output);
  /// What it may keep of its output, as the stream's header asks. Only as much as it has written is ever in memory.
  [[nodiscard]] size_t window_bytes() const;
  /// Throws if the stream stopped short. No input at all is an empty stream.
  void finish() const;

  class Codec;

 private:
  std::unique_ptr<Codec> codec_;
  size_t limit_bytes_;
  size_t written_bytes_ = 0;
};

}  // namespace weft
