#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace weft {

/// Compresses a response piece by piece, at a level that costs less than making it.
class Compressor {
 public:
  /// About what one holds.
  static constexpr size_t kMemoryBytes = 512 << 10;

  /// For the best coding that an Accept-Encoding header allows; null if it allows neither zstd nor gzip.
  static std::unique_ptr<Compressor> for_client(std::string_view accept_encoding);

  virtual ~Compressor() = default;
  /// For Content-Encoding.
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Appends all that a client needs to read `text`.
  virtual void compress(std::string_view text, bool last, std::string& out) = 0;
};

}  // namespace weft
