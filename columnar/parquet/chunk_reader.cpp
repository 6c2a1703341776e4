#include "columnar/parquet/chunk_reader.hpp"

#include "columnar/parquet/thrift_bytes.hpp"

namespace weft::columnar {
namespace {

using parquet::Encoding;
using parquet::PageType;

Codec codec_named(parquet::Codec::type codec) {
  switch (codec) {
    case parquet::Codec::UNCOMPRESSED:
      return Codec::None;
    case parquet::Codec::SNAPPY:
      return Codec::Snappy;
    case parquet::Codec::GZIP:
      return Codec::Gzip;
    case parquet::Codec::ZSTD:
      return Codec::Zstd;
    case parquet::Codec::LZ4_RAW:
      return Codec::Lz4Block;
    default:
      fail_as_unsupported("the compression " + to_string(codec));
  }
}

}  // namespace

void ChunkReader::open(std::string_view file, const parquet::ColumnChunk& chunk, uint64_t rows) {
  if (!chunk.file_path.empty()) fail_as_unsupported("columns that lie in other files");
  const parquet::ColumnMetaData& metadata = chunk.metadata;
  expect(chunk.__isset.metadata && metadata.type == field_.physical, "a row group does not fit its schema");
  expect(static_cast<uint64_t>(metadata.values) == rows, "a column is not as long as its row group");
  const bool has_dictionary = metadata.dictionary_offset > 0 && metadata.dictionary_offset < metadata.data_offset;
  pages_ = slice(file, has_dictionary ? metadata.dictionary_offset : metadata.data_offset, metadata.compressed_bytes);
  codec_ = codec_named(metadata.codec);
  later_rows_ = rows;
  values_.set_dictionary({}, 0);
}

size_t ChunkReader::rows_at_hand() {
  while (page_rows_ == 0) take_page();
  return page_rows_;
}

void ChunkReader::take_page() {
  expect(!pages_.empty(), "it claims more rows than it has");
  const parquet::PageHeader header = take_page_header(pages_);
  const std::string_view stored = take(pages_, header.compressed_bytes);
  expect(!header.__isset.crc || static_cast<uint32_t>(header.crc) == crc32_of(stored), "a page fails its checksum");
  const uint64_t size = header.uncompressed_bytes;
  if (header.type == PageType::DATA && header.__isset.data) {
    start_data_page(header.data, decompress(codec_, stored, size, page_room_));
  } else if (header.type == PageType::DATA_V2 && header.__isset.data_v2) {
    start_data_page(header.data_v2, stored, size);
  } else if (header.type == PageType::DICTIONARY && header.__isset.dictionary) {
    const Encoding::type encoding = header.dictionary.encoding;
    if (encoding != Encoding::PLAIN && encoding != Encoding::PLAIN_DICTIONARY) {
      fail_as_unsupported("a dictionary in the encoding " + to_string(encoding));
    }
    values_.set_dictionary(decompress(codec_, stored, size, dictionary_room_), header.dictionary.entries);
  } else {
    expect(header.type == PageType::INDEX, "a page is of no known kind");
  }
}

void ChunkReader::start_data_page(const parquet::DataPageHeader& header, std::string_view bytes) {
  if (field_.is_optional) {
    if (header.definition_encoding != Encoding::RLE) {
      fail_as_unsupported("nulls in the encoding " + to_string(header.definition_encoding));
    }
    const auto size = take<uint32_t>(bytes);
    presence_ = {take(bytes, size), 1};
  }
  values_.start_page(header.encoding, bytes);
  start_rows(header.rows);
}

void ChunkReader::start_data_page(const parquet::DataPageHeaderV2& header, std::string_view stored, uint64_t size) {
  size -= take(stored, header.repetition_bytes).size();
  const std::string_view presence = take(stored, header.definition_bytes);
  presence_ = {presence, 1};
  values_.start_page(header.encoding, decompress(header.is_compressed ? codec_ : Codec::None, stored,
                                                 size - presence.size(), page_room_));
  start_rows(header.rows);
}

void ChunkReader::start_rows(int32_t rows) {
  page_rows_ = rows;
  expect(page_rows_ <= later_rows_, "a column is not as long as its row group");
  later_rows_ -= page_rows_;
}

void ChunkReader::read(std::span<Value> cells) {
  page_rows_ -= cells.size();
  if (!field_.is_optional) return values_.read(cells);
  RleDecoder ahead = presence_;
  size_t count = 0;
  for (size_t row = 0; row < cells.size(); ++row) count += ahead.next();
  // The values go at the end, and then move up to their rows.
  const std::span<Value> values = cells.last(count);
  values_.read(values);
  if (count < cells.size()) {
    auto next = values.begin();
    for (Value& cell : cells) cell = presence_.next() != 0 ? *next++ : Value{};
  }
  presence_ = ahead;
}

}  // namespace weft::columnar
