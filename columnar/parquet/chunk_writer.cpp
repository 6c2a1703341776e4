#include "columnar/parquet/chunk_writer.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "columnar/bitmap.hpp"
#include "columnar/compression.hpp"
#include "columnar/parquet/dictionary.hpp"
#include "columnar/parquet/fields.hpp"
#include "columnar/parquet/integer_encoders.hpp"
#include "columnar/parquet/thrift_bytes.hpp"
#include "store/model/limits.hpp"

namespace weft::columnar {
namespace {

using parquet::Encoding;

constexpr size_t kPageRows = 1 << 16;
/// Past 256 KiB zstd looks only for matches of seven bytes, and floats seldom share so many.
constexpr size_t kPlainPageRows = 30'000;
constexpr size_t kPageTextBytes = kMiB;
/// A longer text would swell the footer, and so gives its chunk no bounds.
constexpr size_t kMostBoundBytes = 256;

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

template <typename Number>
std::pair<std::string, std::string> bounds_as(std::span<const uint64_t> values) {
  auto least = std::bit_cast<Number>(values[0]);
  Number greatest = least;
  for (const uint64_t value : values) {
    least = std::min(least, std::bit_cast<Number>(value));
    greatest = std::max(greatest, std::bit_cast<Number>(value));
  }
  // Bounds of floats take in both zeros.
  return {bytes_of<Number>(least == 0 ? -Number{} : least), bytes_of<Number>(greatest == 0 ? Number{} : greatest)};
}

/// `values` holds each of the cells' at least once.
parquet::Statistics statistics_of(const HeldCells& cells, std::span<const uint64_t> values) {
  parquet::Statistics statistics;
  statistics.__set_nulls(cells.rows() - cells.values().size());
  const Type type = cells.field().type;
  if (values.empty() || type == Type::Bool) return statistics;
  std::pair<std::string, std::string> bounds;
  if (cells.is_text()) {
    const auto [least, greatest] = std::ranges::minmax(values, {}, [&](uint64_t value) { return cells.text(value); });
    bounds = {std::string(cells.text(least)), std::string(cells.text(greatest))};
    if (std::max(bounds.first.size(), bounds.second.size()) > kMostBoundBytes) return statistics;
  } else {
    bounds = type == Type::Float  ? bounds_as<double>(values)
             : type == Type::Uint ? bounds_as<uint64_t>(values)
                                  : bounds_as<int64_t>(values);
  }
  statistics.__set_least(bounds.first);
  statistics.__set_greatest(bounds.second);
  return statistics;
}

class ChunkWriter {
 public:
  explicit ChunkWriter(const HeldCells& cells) : cells_(cells), type_(cells.field().type) {
    if (type_ != Type::Bool && type_ != Type::Timestamp) dictionary_ = dictionary_of(cells);
    const bool is_integer = physical_type_of(type_) == parquet::Physical::INT64 && !cells.values().empty();
    encoding_ = dictionary_ ? Encoding::RLE_DICTIONARY : is_integer ? Encoding::DELTA_BINARY_PACKED : Encoding::PLAIN;
  }

  WrittenChunk write() {
    parquet::ColumnMetaData& metadata = result_.metadata;
    metadata.type = physical_type_of(type_);
    metadata.encodings = {Encoding::RLE, encoding_};
    metadata.path = {cells_.field().name};
    metadata.codec = parquet::Codec::ZSTD;
    metadata.values = cells_.rows();
    metadata.__set_statistics(statistics_of(cells_, dictionary_ ? dictionary_->entries : cells_.values()));
    if (dictionary_) add_dictionary_page();
    metadata.data_offset = result_.pages.size();
    while (row_ < cells_.rows()) add_data_page();
    metadata.compressed_bytes = result_.pages.size();
    return std::move(result_);
  }

 private:
  void add_dictionary_page() {
    result_.metadata.encodings.push_back(Encoding::PLAIN);
    result_.metadata.__set_dictionary_offset(0);
    append_plain(dictionary_->entries);
    parquet::PageHeader header;
    header.type = parquet::PageType::DICTIONARY;
    header.__isset.dictionary = true;
    header.dictionary.entries = dictionary_->entries.size();
    header.dictionary.encoding = Encoding::PLAIN;
    add_page(header);
  }

  void add_data_page() {
    const auto [rows, count] = next_page();
    if (cells_.field().nullable) append_presence(rows, count);
    const std::span<const uint64_t> values = cells_.values().subspan(value_, count);
    if (dictionary_) {
      const unsigned bits = index_bits();
      page_ += static_cast<char>(bits);
      append_rle(std::span(dictionary_->indices).subspan(value_, count), bits, page_);
    } else if (encoding_ == Encoding::DELTA_BINARY_PACKED) {
      append_deltas(values, page_);
    } else {
      append_plain(values);
    }
    parquet::PageHeader header;
    header.type = parquet::PageType::DATA;
    header.__isset.data = true;
    header.data.rows = rows;
    header.data.encoding = encoding_;
    header.data.definition_encoding = header.data.repetition_encoding = Encoding::RLE;
    add_page(header);
    row_ += rows;
    value_ += count;
  }

  /// How many rows it has, and how many values.
  [[nodiscard]] std::pair<size_t, size_t> next_page() const {
    const std::span<const uint32_t> value_rows = cells_.value_rows();
    const size_t end_row = std::min(cells_.rows(), row_ + (encoding_ == Encoding::PLAIN ? kPlainPageRows : kPageRows));
    const size_t end =
        cells_.has_nulls() ? std::ranges::lower_bound(value_rows, end_row) - value_rows.begin() : end_row;
    for (size_t value = value_, bytes = 0; cells_.is_text() && !dictionary_ && value < end; ++value) {
      if (bytes >= kPageTextBytes) return {(cells_.has_nulls() ? value_rows[value] : value) - row_, value - value_};
      bytes += cells_.text(cells_.values()[value]).size();
    }
    return {end_row - row_, end - value_};
  }

  /// Widths that keep indices whole within bytes, or whole bytes, let zstd see them repeat.
  [[nodiscard]] unsigned index_bits() const {
    const unsigned bits = std::bit_width(std::max<size_t>(dictionary_->entries.size() - 1, 1));
    return bits <= 8 ? std::bit_ceil(bits) : bits;
  }

  void append_presence(size_t rows, size_t count) {
    std::string runs;
    if (count == 0 || count == rows) {
      append_rle_run(count == 0 ? 0 : 1, rows, 1, runs);
    } else {
      std::vector<uint32_t> flags(rows);
      for (const uint32_t row : cells_.value_rows().subspan(value_, count)) flags[row - row_] = 1;
      append_rle(flags, 1, runs);
    }
    append_number<uint32_t>(page_, runs.size());
    page_ += runs;
  }

  void append_plain(std::span<const uint64_t> values) {
    if (type_ == Type::Bool) return append_bitmap(values, page_);
    if (!cells_.is_text()) {
      page_.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
      return;
    }
    for (const uint64_t value : values) {
      append_number<uint32_t>(page_, cells_.text(value).size());
      page_ += cells_.text(value);
    }
  }

  void add_page(parquet::PageHeader& header) {
    compress_with_zstd(page_, compressed_);
    header.uncompressed_bytes = page_.size();
    header.compressed_bytes = compressed_.size();
    header.__set_crc(static_cast<int32_t>(crc32_of(compressed_)));
    const size_t start = result_.pages.size();
    append_thrift(header, result_.pages);
    result_.metadata.uncompressed_bytes += result_.pages.size() - start + page_.size();
    result_.pages += compressed_;
    page_.clear();
  }

  const HeldCells& cells_;
  Type type_;
  std::optional<ValueDictionary> dictionary_;
  Encoding::type encoding_;
  size_t row_ = 0;  ///< The first of the next page, and its first value.
  size_t value_ = 0;
  std::string page_;
  std::string compressed_;
  WrittenChunk result_;
};

}  // namespace

WrittenChunk write_chunk(const HeldCells& cells) { return ChunkWriter(cells).write(); }

}  // namespace weft::columnar
