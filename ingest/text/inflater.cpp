#include "ingest/text/inflater.hpp"

#include <algorithm>
#include <array>
#include <climits>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {

class Inflater::Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Takes some input, or writes some output, if it can do either.
  virtual size_t step(std::string_view& input, std::span<char> output) = 0;
  [[nodiscard]] virtual size_t window_bytes() const = 0;
  [[nodiscard]] bool at_boundary() const { return at_boundary_; }

 protected:
  bool at_boundary_ = true;
};

namespace {

class Gzip final : public Inflater::Codec {
 public:
  Gzip() {
    constexpr int kGzipOrZlibHeader = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOrZlibHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  size_t step(std::string_view& input, std::span<char> output) override {
    if (at_boundary_ && input.empty()) return 0;
    if (at_boundary_) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = std::min<size_t>(input.size(), UINT_MAX);
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = std::min<size_t>(output.size(), UINT_MAX);
    const int status = ::inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail(Fault::Invalid, "the data is not sound gzip: {}", stream_.msg == nullptr ? zError(status) : stream_.msg);
    }
    at_boundary_ = status == Z_STREAM_END;
    input.remove_prefix(reinterpret_cast<const char*>(stream_.next_in) - input.data());
    return reinterpret_cast<char*>(stream_.next_out) - output.data();
  }

  [[nodiscard]] size_t window_bytes() const override { return size_t{1} << MAX_WBITS; }

 private:
  z_stream stream_{};
};

class Zstd final : public Inflater::Codec {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kWindowLog);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  size_t step(std::string_view& input, std::span<char> output) override {
    if (at_boundary_ && input.empty()) return 0;
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      fail(Fault::TooLarge, "the zstd window is past the limit of {} bytes; compress with --long=27 or less",
           1U << kWindowLog);
    }
    if (ZSTD_isError(status) != 0) fail(Fault::Invalid, "the data is not sound zstd: {}", ZSTD_getErrorName(status));
    at_boundary_ = status == 0;
    input.remove_prefix(from.pos);
    return to.pos;
  }

  [[nodiscard]] size_t window_bytes() const override { return ZSTD_sizeof_DCtx(context_); }

 private:
  static constexpr unsigned kWindowLog = 27;

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

}  // namespace

std::optional<Compression> compression_named(std::string_view content_encoding) {
  const std::string name = lower_case(content_encoding);
  if (name.empty() || name == "identity") return std::nullopt;
  if (name == "zstd") return Compression::Zstd;
  if (name == "gzip" || name == "x-gzip" || name == "deflate") return Compression::Gzip;
  fail(Fault::Invalid, "Content-Encoding {} is not supported; use gzip or zstd", Quoted{content_encoding});
}

Inflater::Inflater(Compression compression, size_t limit_bytes) : limit_bytes_(limit_bytes) {
  if (compression == Compression::Gzip) {
    codec_ = std::make_unique<Gzip>();
  } else {
    codec_ = std::make_unique<Zstd>();
  }
}

Inflater::~Inflater() = default;

size_t Inflater::inflate(std::string_view& input, std::span<char> output) {
  if (const size_t room = limit_bytes_ - written_bytes_; output.size() > room) output = output.first(room + 1);
  size_t size = 0;
  do {
    size += codec_->step(input, output.subspan(size));
  } while (size < output.size() && !input.empty());
  if (size > limit_bytes_ - written_bytes_) {
    fail(Fault::TooLarge, "the body inflates past the limit of {} bytes; send it in parts, as weft import does",
         limit_bytes_);
  }
  written_bytes_ += size;
  return size;
}

void Inflater::append(std::string_view input, std::string& output) {
  std::array<char, 64 * kKiB> part;
  size_t size = 0;
  do {
    size = inflate(input, part);
    output.append(part.data(), size);
  } while (size == part.size());
}

size_t Inflater::window_bytes() const { return codec_->window_bytes(); }

void Inflater::finish() const {
  if (!codec_->at_boundary()) fail(Fault::Invalid, "the compressed data is cut short; send all of it");
}

}  // namespace weft
