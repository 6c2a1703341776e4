#pragma once

#include <array>
#include <memory_resource>

#include "tests/fuzz/parser_checks.hpp"

namespace weft {

/// Refuses as a daemon's budget would.
class SmallMemory final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t alignment) override {
    if (bytes > 4 * kMiB) fail(Fault::TooLarge, "too large");
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// Reads an input that is a whole Arrow or Parquet file. Its length chooses the write's parameters.
inline void check_table_file(InputFormat format, const uint8_t* data, size_t size) {
  constexpr std::array kForms{"sensor=s&drop=tags", "sensor=s&drop=tags&tz=Europe/Oslo&duplicates=keep",
                              "shape=wide&drop=tags&numbers=*"};
  const Limits limits{
      .body_bytes = 100'000, .record_bytes = 400, .string_bytes = 100, .id_bytes = 80, .name_bytes = 60};
  WriteOptions options = WriteOptions::from(Parameters::from_form(kForms[size % kForms.size()]), limits);
  options.format = format;
  std::string file(reinterpret_cast<const char*>(data), size);
  SmallMemory memory;
  Report report;
  try {
    Reader reader(options, PaddedText(file), report, true, memory);
    Batch batch;
    for (bool more = true; more; batch.clear()) {
      more = reader.read(batch, 1);
      check_batch(batch, limits);
    }
  } catch (const Error& error) {
    const bool blames_the_file = error.fault() == Fault::Invalid || error.fault() == Fault::TooLarge;
    require(blames_the_file && is_utf8(error.what()), "an error can be shown");
  }
}

}  // namespace weft
