#include "store/disk/compression.hpp"

#include <new>

#include <zstd.h>

#include "store/model/buffer.hpp"

namespace weft {
namespace {

constexpr int kLevel = 1;
constexpr size_t kWorthTryingBytes = 48;

}  // namespace

void compress(std::string_view bytes, ByteWriter& out) {
  if (bytes.size() < kWorthTryingBytes) return out.text(bytes);
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  Buffer<char> frame(ZSTD_compressBound(bytes.size()));
  const size_t size = ZSTD_compressCCtx(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size(), kLevel);
  out.text(ZSTD_isError(size) != 0 || size >= bytes.size() ? bytes : std::string_view(frame.data(), size));
}

void decompress(ByteReader& in, std::span<char> bytes) {
  const std::string_view stored = in.text();
  if (stored.size() == bytes.size()) {
    stored.copy(bytes.data(), bytes.size());
    return;
  }
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const size_t size = ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), stored.data(), stored.size());
  expect(size == bytes.size(), "a zstd frame of the stated size");
}

}  // namespace weft
