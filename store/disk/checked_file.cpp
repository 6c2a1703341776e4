#include "store/disk/checked_file.hpp"

#include "store/disk/compression.hpp"
#include "store/model/buffer.hpp"

namespace weft {
namespace {

struct Verified {
  uint32_t format;
  ByteReader parts;
};

Verified verified(FileName name, std::string_view bytes) {
  ByteReader in = ByteReader::verified(bytes);
  const auto format = name.format_in(in.raw(kFileHeaderBytes));
  expect(format.has_value(), "another magic");
  require_known_format(name, *format);
  return {*format, in};
}

}  // namespace

void CheckedFileWriter::add(std::string_view part) {
  bytes_.varint(part.size());
  compress(part, bytes_);
}

ByteWriter CheckedFileWriter::finish() {
  bytes_.append_checksum(0);
  return std::move(bytes_);
}

ByteWriter checked_file(FileKind kind, std::string_view content) {
  CheckedFileWriter writer(kind);
  writer.add(content);
  return writer.finish();
}

uint32_t read_checked_file(FileName name, std::string_view bytes, const std::function<void(std::string_view)>& visit) {
  auto [format, in] = verified(name, bytes);
  while (!in.at_end()) {
    Buffer<char> part(in.varint_up_to(UINT32_MAX));
    decompress(in, part);
    visit({part.data(), part.size()});
  }
  return format;
}

Copy read_copy(const Folder& folder, FileName name) {
  Copy copy{name};
  try {
    expect(folder.has(name), "the file to exist");
    const auto file = folder.open(name);
    copy.bytes.resize(file->size());
    copy.bytes.resize(read_patiently(*file, 0, copy.bytes));
    verified(name, copy.bytes);
  } catch (const Error& error) {
    if (error.fault() == Fault::Invalid) throw;
    copy.problem = error;
  }
  return copy;
}

Copies read_copies(const Folder& folder, FileKind kind, uint64_t number) {
  return {read_copy(folder, {kind, number, 0}), read_copy(folder, {kind, number, 1})};
}

const Copy& intact_copy(const Copies& copies, size_t preferred) {
  const Copy& copy = copies[copies[preferred].problem ? 1 - preferred : preferred];
  if (!copy.problem) return copy;
  const auto& [first, second] = copies;
  const bool is_lost = first.problem->fault() == Fault::Corrupt && second.problem->fault() == Fault::Corrupt;
  fail(is_lost ? Fault::Corrupt : Fault::Unavailable, "neither {} ({}) nor {} ({}) can be read; {}", first.name.text(),
       first.problem->what(), second.name.text(), second.problem->what(),
       is_lost ? "restore a backup" : "check the disk, and try again");
}

void write_file(Folder& folder, FileName name, std::string_view bytes) {
  const auto file = folder.create(name);
  folder.append(*file, bytes);
  folder.sync(*file);
}

}  // namespace weft
