#include "columnar/parquet/chunk_writer.hpp"
#include "columnar/parquet/fields.hpp"
#include "columnar/parquet/thrift_bytes.hpp"
#include "columnar/table_writer.hpp"
#include "store/model/parallel.hpp"

namespace weft::columnar {
namespace {

constexpr size_t kMostGroupRows = 1 << 20;

class ParquetWriter final : public TableWriter {
 public:
  ParquetWriter(Schema schema, size_t group_bytes) : schema_(std::move(schema)), group_bytes_(group_bytes) {
    for (const Field& field : schema_.fields) held_.emplace_back(field);
  }

  void begin(std::string& out) override { out += kParquetMark; }

  void write(std::span<const Array> arrays, std::string& out) override {
    size_t bytes = 0;
    for (size_t field = 0; field < held_.size(); ++field) {
      held_[field].add(arrays[field]);
      bytes += held_[field].used_bytes();
    }
    if (bytes >= group_bytes_ || held_.front().rows() >= kMostGroupRows) append_row_group(out);
  }

  void end(std::string& out) override {
    if (held_.front().rows() > 0) append_row_group(out);
    parquet::FileMetaData footer = footer_of(schema_);
    footer.rows = rows_;
    append_footer(footer, row_groups_, group_count_, out);
  }

  [[nodiscard]] size_t size_bytes() const override {
    size_t bytes = row_groups_.capacity();
    for (const HeldCells& cells : held_) bytes += sizeof(cells) + cells.size_bytes();
    return bytes;
  }

 private:
  void append_row_group(std::string& out) {
    std::vector<WrittenChunk> chunks(held_.size());
    parallel_for(held_.size(), [&](size_t field) { chunks[field] = write_chunk(held_[field]); });
    parquet::RowGroup group;
    group.rows = held_.front().rows();
    for (auto& [pages, metadata] : chunks) {
      metadata.data_offset += offset_;
      metadata.dictionary_offset += offset_;
      group.uncompressed_bytes += metadata.uncompressed_bytes;
      group.columns.emplace_back().__set_metadata(metadata);
      offset_ += pages.size();
      out += std::exchange(pages, {});
    }
    append_thrift(group, row_groups_);
    ++group_count_;
    rows_ += group.rows;
    for (HeldCells& cells : held_) cells.clear();
  }

  Schema schema_;
  size_t group_bytes_;
  std::vector<HeldCells> held_;
  int64_t offset_ = kParquetMark.size();
  int64_t rows_ = 0;
  std::string row_groups_;  ///< As the footer will have them, which is a fifth of their size as structs.
  size_t group_count_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> parquet_writer(Schema schema, size_t group_bytes) {
  return std::make_unique<ParquetWriter>(std::move(schema), group_bytes);
}

}  // namespace weft::columnar
