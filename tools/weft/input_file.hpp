#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/text/inflater.hpp"
#include "ingest/text/padded_text.hpp"
#include "store/model/buffer.hpp"
#include "tools/weft/files/spill_file.hpp"

namespace weft {

/// A file or standard input (`-`), read piece by piece and inflated if it is gzip or zstd. Throws `Error`.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(SpillFile& spill, SpillFile::Range range);

  /// As they are on disk. These two are for before the first piece.
  [[nodiscard]] std::string_view first_bytes() const { return pending_; }
  /// The file itself, or for a pipe a copy.
  File seekable() &&;

  /// `unread`, which is the end of the last piece, and up to `bytes` more.
  PaddedText next_piece(std::string_view unread, size_t bytes);
  /// All of it, for as long as this lives. Call it after the first piece. Unless that was all, it is mapped into
  /// memory.
  PaddedText whole();
  /// Makes sure that the last piece can be read again: a pipe's is copied to a temporary file.
  void retain_piece();
  /// Goes back to the start, once it has ended and all its pieces were retained. What was added since is left out.
  void rewind();
  [[nodiscard]] bool ended() const { return ended_; }
  /// From 0 to 1, if the file's size is known.
  [[nodiscard]] std::optional<double> share_read() const;
  [[nodiscard]] uint64_t inflated_bytes() const { return inflated_bytes_; }

 private:
  void start();
  size_t read_raw(std::span<char> output);
  size_t read(std::span<char> output);

  File file_;
  File copy_{nullptr, std::fclose};
  bool can_seek_ = false;
  uint64_t most_bytes_ = UINT64_MAX;
  uint64_t file_bytes_ = 0;
  uint64_t read_bytes_ = 0;
  uint64_t inflated_bytes_ = 0;
  Buffer<char> raw_;
  std::string_view pending_;  ///< In `raw_`.
  std::optional<Inflater> inflater_;
  Buffer<char> piece_;
  std::string_view fresh_;  ///< The part of the piece that the one before did not have.
  bool ended_ = false;
  std::shared_ptr<char> mapping_;
};

}  // namespace weft
