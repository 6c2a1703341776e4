#pragma once

#include <array>
#include <functional>
#include <string>

#include "store/disk/bytes.hpp"
#include "store/disk/folder.hpp"

// The manifest and the catalog have no twin, so each of their files is kept twice, whole, compressed and checksummed.

namespace weft {

/// Makes such a file's bytes. The content comes in parts, so that neither writer nor reader holds it all.
class CheckedFileWriter {
 public:
  explicit CheckedFileWriter(FileKind kind) { bytes_.raw(FileName{kind}.header()); }

  void add(std::string_view part);
  [[nodiscard]] ByteWriter finish();

 private:
  ByteWriter bytes_;
};

/// The same for one part.
ByteWriter checked_file(FileKind kind, std::string_view content);

/// Calls `visit` with each part, and returns the file's format.
/// Throws Fault::Corrupt if the bytes are damaged, and Fault::Invalid if they are intact but of a newer format.
uint32_t read_checked_file(FileName name, std::string_view bytes, const std::function<void(std::string_view)>& visit);

struct Copy {
  FileName name;
  std::string bytes;
  std::optional<Error> problem;  ///< Fault::Corrupt, or Fault::Unavailable if the disk gave an error.
};

using Copies = std::array<Copy, 2>;

/// Throws only for a newer format.
Copy read_copy(const Folder& folder, FileName name);
Copies read_copies(const Folder& folder, FileKind kind, uint64_t number);
/// `preferred` if it is intact, or else the other. Throws if neither is.
const Copy& intact_copy(const Copies& copies, size_t preferred = 0);

/// Syncs the file, but not its name.
void write_file(Folder& folder, FileName name, std::string_view bytes);

}  // namespace weft
