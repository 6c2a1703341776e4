#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "query/output/format.hpp"

namespace weft {

/// Turns a sheet's rows into text a little at a time, on several cores when there is enough of it.
class Encoder {
 public:
  using SensorNames = std::function<std::string_view(uint32_t sensor)>;

  /// It holds about `max_bytes` of text, or one row's if that is more.
  Encoder(const Format& format, size_t max_bytes);

  /// Starts on `rows`, once all earlier ones are written. They and their sheet must stay as they are until then.
  /// Without `names`, rows have no sensor.
  void start(const Sheet& sheet, std::span<const Sheet::Row> rows, const SensorNames& names);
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
  const Sheet* sheet_ = nullptr;
  std::span<const Sheet::Row> rows_;  ///< Those not yet in a piece.
  Labels sensors_;
  std::vector<Piece> pieces_;
  size_t piece_count_ = 0;
  size_t next_piece_ = 0;
  bool first_ = true;
};

}  // namespace weft
