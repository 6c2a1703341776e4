#include "daemon/http/compressor.hpp"

#include <algorithm>
#include <array>

#define ZLIB_CONST
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <zlib.h>
#include <zstd.h>

namespace weft {
namespace {

using Scratch = std::array<char, 32 << 10>;

class Gzip final : public Compressor {
 public:
  Gzip() {
    constexpr int kWindowBitsWithGzipHeader = 15 + 16;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kWindowBitsWithGzipHeader, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Gzip() override { deflateEnd(&stream_); }

  [[nodiscard]] std::string_view name() const override { return "gzip"; }
  void compress(std::string_view text, bool last, std::string& out) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream_.avail_in = text.size();
    Scratch scratch;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(scratch.data());
      stream_.avail_out = scratch.size();
      deflate(&stream_, last ? Z_FINISH : Z_SYNC_FLUSH);
      out.append(scratch.data(), scratch.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Compressor {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, -1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, 16);
  }

  [[nodiscard]] std::string_view name() const override { return "zstd"; }
  void compress(std::string_view text, bool last, std::string& out) override {
    ZSTD_inBuffer input{text.data(), text.size(), 0};
    Scratch scratch;
    for (size_t left = 1; left != 0;) {
      ZSTD_outBuffer output{scratch.data(), scratch.size(), 0};
      left = ZSTD_compressStream2(context_.get(), &output, &input, last ? ZSTD_e_end : ZSTD_e_flush);
      if (ZSTD_isError(left) != 0) throw std::bad_alloc();
      out.append(scratch.data(), output.pos);
    }
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

/// Whether the list names `coding`, with a weight other than zero.
bool allows(std::string_view list, std::string_view coding) {
  for (const auto& [name, parameters] : boost::beast::http::ext_list(list)) {
    if (!boost::beast::iequals(name, coding)) continue;
    return std::none_of(parameters.begin(), parameters.end(), [](const auto& weight) {
      return weight.second.find_first_not_of("0.") == std::string_view::npos;
    });
  }
  return false;
}

}  // namespace

std::unique_ptr<Compressor> Compressor::for_client(std::string_view accept_encoding) {
  if (allows(accept_encoding, "zstd")) return std::make_unique<Zstd>();
  if (allows(accept_encoding, "gzip")) return std::make_unique<Gzip>();
  return nullptr;
}

}  // namespace weft
