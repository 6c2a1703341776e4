#include "query/output/encoder.hpp"

#include <algorithm>

#include "query/output/number_text.hpp"
#include "store/model/limits.hpp"
#include "store/model/parallel.hpp"

namespace weft {
namespace {

/// Of room for the longest that its rows could be. Its text is usually a third of that.
constexpr size_t kPieceBytes = 192 * kKiB;
constexpr size_t kMaxPieces = 24;

}  // namespace

Encoder::Encoder(const Format& format, const Heading& heading, size_t max_bytes)
    : format_(format), heading_(heading), pieces_(std::clamp<size_t>(max_bytes / kPieceBytes, 1, kMaxPieces)) {}

void Encoder::start(Sheet& sheet) {
  sheet_ = &sheet;
  rows_ = sheet.rows();
  labels_.tables.clear();
  labels_.sensors.clear();
  if (heading_.shape == Shape::Wide) return;
  for (const uint32_t group : sheet.sensors()) {
    const GroupName name = heading_.name_of(group);
    labels_.sensors.add(Format::max_bytes(name.sensor),
                        [&](char* out) { return format_.write_sensor(out, name.sensor); });
    if (!heading_.names_tables) continue;
    labels_.tables.add(Format::max_bytes(name.table), [&](char* out) { return format_.write_table(out, name.table); });
  }
}

void Encoder::append_piece(std::string& out) {
  if (next_piece_ == piece_count_) encode_pieces();
  const Buffer<char>& text = pieces_[next_piece_++].text;
  out.append(text.data(), text.size());
}

void Encoder::encode_pieces() {
  const size_t row_bytes =
      format_.row_bytes() + TimeWriter::kBytes + labels_.tables.longest_bytes() + labels_.sensors.longest_bytes();
  const size_t cell_bytes = format_.cell_bytes() + kNumberBytes;
  next_piece_ = 0;
  for (piece_count_ = 0; piece_count_ < pieces_.size() && !rows_.empty(); ++piece_count_) {
    size_t count = 0;
    size_t bytes = Labels::kSlackBytes;
    for (; count < rows_.size() && bytes < kPieceBytes; ++count) {
      const Sheet::Row& row = rows_[count];
      bytes += row_bytes + sheet_->cells(row).size() * cell_bytes + sheet_->text_bytes(row) * Format::kEscapedBytes;
    }
    Piece& piece = pieces_[piece_count_];
    piece.rows = rows_.first(count);
    rows_ = rows_.subspan(count);
    piece.text.clear();
    piece.text.resize(bytes);
  }
  parallel_for(piece_count_, [&](size_t place) {
    auto& [rows, text] = pieces_[place];
    text.resize(format_.write(text.data(), *sheet_, rows, labels_, first_ && place == 0) - text.data());
  });
  first_ = false;
}

size_t Encoder::size_bytes() const {
  size_t bytes = labels_.tables.joined().size() + labels_.sensors.joined().size();
  for (const Piece& piece : pieces_) bytes += piece.text.capacity();
  return bytes;
}

}  // namespace weft
