#include "tools/weft/archive/destination.hpp"

#include <algorithm>

#include "store/model/limits.hpp"

namespace weft::archive {
namespace {

constexpr size_t kPieceBytes = kMiB;

}  // namespace

Destination::Destination(Location location) : location_(std::move(location)) {
  location_.path = (std::filesystem::absolute(location_.path) / "").parent_path();
  create_folders(location_.path);
  lock_ = location_.files->lock(location_.path);
}

void Destination::create_folders(const Path& folder) {
  FileSystem& files = *location_.files;
  if (files.exists(folder)) return;
  create_folders(folder.parent_path());
  files.create_directory(folder);
  files.sync_directory(folder.parent_path());
}

std::optional<uint64_t> Destination::size_of(const Path& path) const {
  FileSystem& files = *location_.files;
  return files.exists(location_.path / path) ? std::optional(files.open(location_.path / path)->size()) : std::nullopt;
}

void Destination::read(const Path& path, const std::function<void(std::string_view)>& receive) const {
  const auto file = location_.files->open(location_.path / path);
  std::string piece(std::min<uint64_t>(kPieceBytes, file->size()), '\0');
  for (uint64_t offset = 0, size = 0; (size = read_patiently(*file, offset, piece)) > 0; offset += size) {
    receive({piece.data(), size});
  }
}

void Destination::write(const Path& path, std::string_view bytes, const std::function<void()>& on_progress) {
  FileSystem& files = *location_.files;
  const Path folder = location_.path / path.parent_path();
  const Path draft = location_.has_whole_files ? path : path.parent_path() / "_weft.incoming";
  create_folders(folder);
  const auto file = files.create(location_.path / draft);
  for (size_t offset = 0; offset < bytes.size(); offset += kPieceBytes) {
    file->append(bytes.substr(offset, kPieceBytes));
    on_progress();
  }
  file->sync();

  bool is_intact = true;
  read(draft, [&](std::string_view piece) {
    is_intact = is_intact && bytes.starts_with(piece);
    bytes.remove_prefix(std::min(piece.size(), bytes.size()));
    on_progress();
  });
  if (!is_intact || !bytes.empty()) {
    fail(Fault::Corrupt, "{} does not read back as it was written; check the disk or the server", label_of(path));
  }
  if (draft != path) files.rename(location_.path / draft, location_.path / path);
  files.sync_directory(folder);
}

void Destination::remove(const Path& path) {
  location_.files->remove(location_.path / path);
  location_.files->sync_directory(location_.path / path.parent_path());
}

}  // namespace weft::archive
