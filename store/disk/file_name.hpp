#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// The format that this build writes, and the newest that it reads.
constexpr uint32_t kFormatVersion = 1;

enum class FileKind { Manifest, NewManifest, Catalog, Log, Segments, Damaged, Incoming };

/// A file of the data folder. The only code that makes or reads such names.
struct FileName {
  FileKind kind;
  uint64_t number = 0;  ///< A manifest has none.
  /// Which of two copies: for segments, the KeyOrder. For damaged bytes, their offset in the log.
  uint64_t copy = 0;

  /// Nothing for a file that is not Weft's.
  static std::optional<FileName> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// The 8 bytes that the file starts with: a magic and the format version.
  [[nodiscard]] std::string header() const;

  auto operator<=>(const FileName&) const = default;
};

constexpr size_t kFileHeaderBytes = 8;

}  // namespace weft
