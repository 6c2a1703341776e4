#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/output/format.hpp"

namespace weft {

/// Turns a sheet's rows into text a little at a time, on several cores when there is enough of it.
class Encoder {
 public:
  /// It holds about `max_bytes` of text, or one row's if that is more.
  Encoder(const Format& format, const Heading& heading, size_t max_bytes);

  /// Starts on a sheet, once all earlier ones are written. It must stay as it is until then.
  void start(Sheet& sheet);
  [[nodiscard]] bool done() const { return rows_.empty() && next_piece_ == piece_count_; }
  /// Appends some whole rows.
  void append_piece(std::string& out);
  [[nodiscard]] size_t size_bytes() const;

 private:
  struct Piece {
    std::span<const Sheet::Row> rows;
    Buffer<char> text;
  };

  void encode_pieces();

  const Format& format_;
  const Heading& heading_;
  const Sheet* sheet_ = nullptr;
  std::span<const Sheet::Row> rows_;  ///< Those not yet in a piece.
  RowLabels labels_;
  std::vector<Piece> pieces_;
  size_t piece_count_ = 0;
  size_t next_piece_ = 0;
  bool first_ = true;
};

}  // namespace weft
