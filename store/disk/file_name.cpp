#include "store/disk/file_name.hpp"

#include <charconv>

#include <fmt/core.h>

#include "store/disk/bytes.hpp"
#include "store/model/error.hpp"
#include "store/table_view.hpp"

namespace weft {

std::optional<FileName> FileName::parse(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  uint64_t offset = 0;
  if (const size_t at = text.find(".log."); at != std::string_view::npos) {
    std::from_chars(text.begin() + at + 5, text.end(), offset);
  }
  for (const FileKind kind :
       {FileKind::Manifest, FileKind::NewManifest, FileKind::Catalog, FileKind::Log, FileKind::Segments,
        FileKind::Damaged, FileKind::LogEnd, FileKind::Ballast, FileKind::Incoming, FileKind::Written}) {
    for (const uint64_t copy : {offset, uint64_t{1}}) {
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
    case FileKind::LogEnd:
      return "log.end";
    case FileKind::Ballast:
      return fmt::format("ballast.{}", letter);
    case FileKind::Incoming:
      return "weft.incoming";
    case FileKind::Written:
      return "weft.written";
  }
  return {};
}

std::string FileName::header(uint32_t format) const {
  std::string bytes = kind == FileKind::Catalog    ? "WFTC"
                      : kind == FileKind::Log      ? "WFTL"
                      : kind == FileKind::Segments ? "WFTS"
                      : kind == FileKind::Written  ? "WFTW"
                                                   : "WFTM";
  return bytes.append(reinterpret_cast<const char*>(&format), sizeof format);
}

std::optional<uint32_t> FileName::format_in(std::string_view bytes) const {
  if (bytes.size() < kFileHeaderBytes) return std::nullopt;
  const auto format = ByteReader(bytes.substr(kFileHeaderBytes - sizeof(uint32_t))).fixed<uint32_t>();
  return format > 0 && bytes.starts_with(header(format)) ? std::optional(format) : std::nullopt;
}

void require_known_format(FileName name, uint32_t format) {
  if (format <= kFormatVersion) return;
  fail(Fault::Invalid, "{} is in format {}, and this Weft reads formats up to {}; upgrade Weft", name.text(), format,
       kFormatVersion);
}

}  // namespace weft
