#include "columnar/compression.hpp"

#include <climits>
#include <memory>
#include <new>
#include <span>

#include <lz4.h>
#include <lz4frame.h>
#include <snappy.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

namespace weft::columnar {
namespace {

constexpr int kZstdLevel = 1;

/// How many bytes one byte of a codec's output can stand for.
uint64_t best_ratio(Codec codec) {
  if (codec == Codec::Snappy) return 22;
  if (codec == Codec::Gzip) return 1032;
  return codec == Codec::Zstd ? 32'768 : 255;
}

bool inflate_gzip(std::string_view input, std::span<char> output) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = output.size();
  int status = inflate(&stream, Z_FINISH);
  while (status == Z_STREAM_END && stream.avail_in > 0 && inflateReset(&stream) == Z_OK)
    status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.avail_out == 0;
}

bool inflate_lz4_frame(std::string_view input, std::span<char> output) {
  LZ4F_dctx* context = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  size_t written = output.size();
  size_t read = input.size();
  const size_t wanted = LZ4F_decompress(context, output.data(), &written, input.data(), &read, nullptr);
  LZ4F_freeDecompressionContext(context);
  return wanted == 0 && written == output.size();
}

bool inflate_all(Codec codec, std::string_view input, std::span<char> output) {
  switch (codec) {
    case Codec::Snappy: {
      size_t size = 0;
      return snappy::GetUncompressedLength(input.data(), input.size(), &size) && size == output.size() &&
             snappy::RawUncompress(input.data(), input.size(), output.data());
    }
    case Codec::Gzip:
      return inflate_gzip(input, output);
    case Codec::Zstd:
      return ZSTD_decompress(output.data(), output.size(), input.data(), input.size()) == output.size();
    case Codec::Lz4Block:
      return LZ4_decompress_safe(input.data(), output.data(), input.size(), output.size()) == std::ssize(output);
    default:
      return inflate_lz4_frame(input, output);
  }
}

}  // namespace

std::string_view decompress(Codec codec, std::string_view input, uint64_t size, Scratch& room) {
  if (codec == Codec::None || size == 0) return slice(input, 0, size);
  expect(input.size() <= INT_MAX && size / best_ratio(codec) <= input.size(), "it claims more bytes than it has");
  char* output = room.make_room(size);
  expect(inflate_all(codec, input, {output, size}), "a part of it does not decompress");
  return {output, size};
}

void compress_with_zstd(std::string_view input, std::string& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  out.resize(ZSTD_compressBound(input.size()));
  if (!context) throw std::bad_alloc();
  const size_t size = ZSTD_compressCCtx(context.get(), out.data(), out.size(), input.data(), input.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  out.resize(size);
}

uint32_t crc32_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace weft::columnar
