#include "tools/weft/files/zip_archive.hpp"

#include <utility>

#include <zip.h>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kPieceBytes = 256 * kKiB;

zip* open_archive(File file) {
  if (std::fseek(file.get(), 0, SEEK_SET) != 0) fail(Fault::Invalid, "cannot go back to its start");
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_filep_create(file.release(), 0, -1, &error);
  if (zip* archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error)) return archive;
  zip_source_free(source);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail(Fault::Invalid, "the workbook or zip archive is damaged or cut short ({})", reason);
}

/// Workbooks do not keep to one case in the names of their parts.
zip_int64_t index_of(zip* archive, const std::string& name) {
  const zip_int64_t exact = zip_name_locate(archive, name.c_str(), 0);
  return exact >= 0 ? exact : zip_name_locate(archive, name.c_str(), ZIP_FL_NOCASE);
}

zip_stat_t status_of(zip* archive, zip_int64_t index) {
  zip_stat_t status;
  if (zip_stat_index(archive, index, 0, &status) != 0) {
    fail(Fault::Invalid, "the zip archive is damaged ({})", zip_strerror(archive));
  }
  return status;
}

}  // namespace

bool is_zip(std::string_view start_of_file) {
  return start_of_file.starts_with("PK\x03\x04") || start_of_file.starts_with("PK\x05\x06");
}

ZipArchive::ZipArchive(File file) : archive_(open_archive(std::move(file)), zip_discard) {}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    const std::string_view name = status_of(archive_.get(), index).name;
    if (!name.ends_with('/')) names.emplace_back(name);
  }
  return names;
}

bool ZipArchive::has(const std::string& name) const { return index_of(archive_.get(), name) >= 0; }

void ZipArchive::check_size(uint64_t most_gibibytes) const {
  uint64_t room_bytes = most_gibibytes * 1024 * kMiB;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    if (__builtin_sub_overflow(room_bytes, status_of(archive_.get(), index).size, &room_bytes)) {
      fail(Fault::TooLarge, "it unpacks to more than the limit of {} GiB; import its readings as plain files",
           most_gibibytes);
    }
  }
}

void ZipArchive::read(const std::string& name, const std::function<void(std::string_view)>& receive) const {
  const zip_int64_t index = index_of(archive_.get(), name);
  if (index < 0) fail(Fault::Invalid, "it lacks its part {}", Quoted{name});
  const zip_stat_t status = status_of(archive_.get(), index);
  if (status.encryption_method != ZIP_EM_NONE) fail(Fault::Invalid, "{} has a password; unpack it", Quoted{name});
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  if (!file) {
    fail(Fault::Invalid, "cannot read {} ({}); unpack it with another program", Quoted{name},
         zip_strerror(archive_.get()));
  }
  std::string piece(kPieceBytes, '\0');
  uint64_t left_bytes = status.size;
  while (const zip_int64_t size = zip_fread(file.get(), piece.data(), piece.size())) {
    if (size < 0) fail(Fault::Invalid, "{} is damaged ({})", Quoted{name}, zip_file_strerror(file.get()));
    if (__builtin_sub_overflow(left_bytes, size, &left_bytes)) {
      fail(Fault::Invalid, "{} is damaged (longer than the archive says)", Quoted{name});
    }
    receive({piece.data(), static_cast<size_t>(size)});
  }
}

}  // namespace weft
