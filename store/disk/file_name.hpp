#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// The format that this build writes, and the newest that it reads.
constexpr uint32_t kFormatVersion = 2;

enum class FileKind { Manifest, NewManifest, Catalog, Log, Segments, Damaged, LogEnd, Ballast, Incoming, Written };

/// A file of the data folder. The only code that makes or reads such names.
struct FileName {
  FileKind kind;
  uint64_t number = 0;  ///< Only catalogs, logs and segments have one.
  /// Which of two copies: for segments, the KeyOrder. For damaged bytes, their offset in the log.
  uint64_t copy = 0;

  /// Nothing for a file that is not Weft's.
  static std::optional<FileName> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// The 8 bytes that the file starts with: a magic and the format version.
  [[nodiscard]] std::string header(uint32_t format = kFormatVersion) const;
  /// The format of a file that starts with `bytes`, which may be newer than this build's. Nothing for another magic.
  [[nodiscard]] std::optional<uint32_t> format_in(std::string_view bytes) const;

  auto operator<=>(const FileName&) const = default;
};

constexpr size_t kFileHeaderBytes = 8;

/// For an intact file. Throws Fault::Invalid if this build cannot read it.
void require_known_format(FileName name, uint32_t format);

}  // namespace weft
