#include "columnar/arrow/array_reader.hpp"

#include "columnar/compression.hpp"

namespace weft::columnar {
namespace {

constexpr size_t kViewBytes = 16;
constexpr uint32_t kMostInlineBytes = 12;

std::string_view plain_buffer(const ipc::BodyCompression* compression, std::string_view bytes, Scratch& room) {
  if (compression == nullptr || bytes.empty()) return bytes;
  const bool is_zstd = compression->codec() == ipc::Codec::Zstd;
  if (compression->method() != 0 || (!is_zstd && compression->codec() != ipc::Codec::Lz4Frame)) {
    fail_as_unsupported("a compression other than LZ4 and zstd");
  }
  const auto size = take<int64_t>(bytes);
  return size == -1 ? bytes : decompress(is_zstd ? Codec::Zstd : Codec::Lz4Frame, bytes, size, room);
}

template <typename Offset>
std::string_view between_offsets(std::string_view offsets, std::string_view text, uint64_t row) {
  const uint64_t start = load<Offset>(offsets, row);
  return slice(text, start, load<Offset>(offsets, row + 1) - start);
}

}  // namespace

void ArrayReader::open(const ArrowMessages::Batch& batch, size_t node, size_t first_buffer, size_t text_buffers) {
  const auto counts = element_of<ipc::FieldNode>(batch.header.nodes(), node);
  expect(counts.length() == batch.header.length(), "a column is not as long as its batch");
  size_ = counts.length();
  has_nulls_ = counts.null_count() != 0;

  const bool has_offsets = layout_.kind == ArrayLayout::Kind::Offsets32 || layout_.kind == ArrayLayout::Kind::Offsets64;
  buffers_.clear();
  for (size_t place = 0; place < (has_offsets ? 3 : 2 + text_buffers); ++place) {
    const auto range = element_of<ipc::BufferRange>(batch.header.buffers(), first_buffer + place);
    if (place == rooms_.size()) rooms_.emplace_back(*rooms_.get_allocator().resource());
    buffers_.push_back(
        plain_buffer(batch.header.compression(), slice(batch.body, range.offset(), range.length()), rooms_[place]));
  }
  expect(size_ / 8 <= buffers_[1].size(), "it claims more rows than it has");
}

Value ArrayReader::at(uint64_t row) const {
  if (has_nulls_ && !bit_at(buffers_[0], row)) return {};
  const CellLayout& cell = layout_.cell;
  switch (layout_.kind) {
    case ArrayLayout::Kind::Offsets32:
      return Value::of_string(between_offsets<uint32_t>(buffers_[1], buffers_[2], row));
    case ArrayLayout::Kind::Offsets64:
      return Value::of_string(between_offsets<uint64_t>(buffers_[1], buffers_[2], row));
    case ArrayLayout::Kind::Views:
      return Value::of_string(view_at(row));
    default:
      if (cell.kind == CellLayout::Kind::Bit) return Value::of_bool(bit_at(buffers_[1], row));
      return cell.value_of(slice(buffers_[1], row * cell.width, cell.width));
  }
}

std::string_view ArrayReader::view_at(uint64_t row) const {
  const std::string_view view = slice(buffers_[1], row * kViewBytes, kViewBytes);
  const auto size = load<uint32_t>(view);
  if (size <= kMostInlineBytes) return view.substr(sizeof(size), size);
  const uint64_t buffer = 2 + uint64_t{load<uint32_t>(view, 2)};
  expect(buffer < buffers_.size(), "a string lies outside its column");
  return slice(buffers_[buffer], load<uint32_t>(view, 3), size);
}

}  // namespace weft::columnar
