#pragma once

#include <cstdint>

#include <spdlog/spdlog.h>

#include "store/disk/bytes.hpp"
#include "store/disk/file_system.hpp"
#include "store/model/error.hpp"

// What the fuzz targets of the store's decoders share. They add the checksums themselves, to get behind them.

namespace weft {

/// Stored bytes may be refused as corrupt, and nothing else may come of them.
template <typename Decode>
int fuzz_stored(const uint8_t* data, size_t size, Decode decode) {
  spdlog::set_level(spdlog::level::off);
  try {
    ByteReader in({reinterpret_cast<const char*>(data), size});
    decode(in);
  } catch (const Error& error) {
    require(error.fault() == Fault::Corrupt, "bad stored bytes are called corrupt");
  }
  return 0;
}

inline std::string with_checksum(std::string_view content) {
  ByteWriter out;
  out.raw(content);
  out.append_checksum(0);
  return std::string(out.view());
}

class FileInMemory final : public File {
 public:
  explicit FileInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] uint64_t size() const override { return bytes_.size(); }
  size_t read(uint64_t offset, std::span<char> into) const override {
    return offset > bytes_.size() ? 0 : bytes_.copy(into.data(), into.size(), offset);
  }
  void append(std::string_view bytes) override { bytes_ += bytes; }
  void overwrite(std::string_view bytes) override { bytes_.replace(0, bytes.size(), bytes); }
  void allocate(uint64_t /*size_bytes*/) override {}
  void sync() override {}

 private:
  std::string bytes_;
};

}  // namespace weft
