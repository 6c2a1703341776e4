#include "store/disk/file_name.hpp"

#include <charconv>

#include <fmt/core.h>

#include "store/table_view.hpp"

namespace weft {

std::optional<FileName> FileName::parse(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  for (const FileKind kind : {FileKind::Manifest, FileKind::NewManifest, FileKind::Catalog, FileKind::Log,
                              FileKind::Segments, FileKind::Incoming}) {
    for (const uint64_t copy : {0, 1}) {
      if (const FileName name{kind, number, copy}; name.text() == text) return name;
    }
  }
  return std::nullopt;
}

std::string FileName::text() const {
  const char letter = copy == 0 ? 'a' : 'b';
  switch (kind) {
    case FileKind::Manifest:
      return fmt::format("manifest.{}", letter);
    case FileKind::NewManifest:
      return fmt::format("manifest.{}.new", letter);
    case FileKind::Catalog:
      return fmt::format("{:08}.catalog.{}", number, letter);
    case FileKind::Log:
      return fmt::format("{:08}.log", number);
    case FileKind::Segments:
      return fmt::format("{:08}.{}", number, name_of(static_cast<KeyOrder>(copy)));
    case FileKind::Damaged:
      return fmt::format("{:08}.log.{}.damaged", number, copy);
    case FileKind::Incoming:
      return "weft.incoming";
  }
  return {};
}

std::string FileName::header() const {
  std::string bytes = kind == FileKind::Catalog    ? "WFTC"
                      : kind == FileKind::Log      ? "WFTL"
                      : kind == FileKind::Segments ? "WFTS"
                                                   : "WFTM";
  return bytes.append(reinterpret_cast<const char*>(&kFormatVersion), sizeof kFormatVersion);
}

}  // namespace weft
