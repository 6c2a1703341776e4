#include "tools/benchmark/load/body_file.hpp"

#include <cstdio>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/mman.h>

namespace weft::load {

void BodyFile::append(std::FILE* file, std::string_view body) {
  const auto length = static_cast<std::uint32_t>(body.size());
  if (std::fwrite(&length, sizeof length, 1, file) != 1 || std::fwrite(body.data(), length, 1, file) != 1) {
    checked(-1, "write a body");
  }
}

BodyFile::BodyFile(const std::string& path)
    : file_(checked(::open(path.c_str(), O_RDONLY), "open the file of bodies")) {
  const std::size_t size = std::filesystem::file_size(path);

  void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file_.number(), 0);
  if (mapping == MAP_FAILED) checked(-1, "map the file of bodies");
  bytes_ = {static_cast<char*>(mapping), size};
  // A virtual machine's host may have paged out what the guest thinks is cached. The server that receives those pages
  // would then be billed for fetching them.
  for (std::size_t page = 0; page < size; page += 4096) static_cast<void>(*static_cast<volatile char*>(&bytes_[page]));

  std::uint32_t length = 0;
  for (std::string_view rest(bytes_.data(), size); rest.size() > sizeof length;) {
    std::memcpy(&length, rest.data(), sizeof length);
    bodies_.push_back(rest.substr(sizeof length, length));
    rest.remove_prefix(sizeof length + bodies_.back().size());
  }
}

BodyFile::~BodyFile() { ::munmap(bytes_.data(), bytes_.size()); }

}  // namespace weft::load
