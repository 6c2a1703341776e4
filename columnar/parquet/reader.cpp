#include <algorithm>

#include "columnar/parquet/chunk_reader.hpp"
#include "columnar/parquet/thrift_bytes.hpp"
#include "columnar/table_reader.hpp"

namespace weft::columnar {
namespace {

class ParquetReader final : public TableReader {
 public:
  ParquetReader(std::string_view file, std::pmr::memory_resource& memory)
      : file_(file), footer_(file, memory), chunks_(&memory) {
    ParquetSchema found = read_schema(*footer_);
    fields_ = std::move(found.fields);
    chunks_.reserve(fields_.size());
    for (const ParquetField& field : fields_) chunks_.emplace_back(field, memory);

    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (const parquet::RowGroup& group : footer_->row_groups) {
      expect(group.columns.size() == found.chunks, "a row group does not fit its schema");
      expect(group.rows >= 0 && !__builtin_add_overflow(rows, group.rows, &rows), "it claims more rows than it has");
      for (const parquet::ColumnChunk& chunk : group.columns) {
        if (chunk.file_path.empty()) bytes += slice(file, bytes, chunk.metadata.compressed_bytes).size();
      }
    }
    expect(rows == static_cast<uint64_t>(footer_->rows), "its row groups do not add up to its rows");
    describe(std::move(found.schema), rows, file.size());
  }

 private:
  size_t rows_at_hand() override {
    while (rows_left_ == 0) {
      if (next_group_ == footer_->row_groups.size()) return 0;
      open(footer_->row_groups[next_group_++]);
    }
    size_t rows = rows_left_;
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (is_read(field)) rows = std::min(rows, chunks_[field].rows_at_hand());
    }
    return rows;
  }

  void open(const parquet::RowGroup& group) {
    rows_left_ = group.rows;
    for (size_t field = 0; field < fields_.size() && rows_left_ > 0; ++field) {
      if (is_read(field)) chunks_[field].open(file_, group.columns[fields_[field].chunk], rows_left_);
    }
  }

  void read(size_t field, std::span<Value> cells) override { chunks_[field].read(cells); }
  void advance(size_t rows) override { rows_left_ -= rows; }

  std::string_view file_;
  ParquetFooter footer_;
  std::vector<ParquetField> fields_;
  std::pmr::vector<ChunkReader> chunks_;
  size_t next_group_ = 0;
  uint64_t rows_left_ = 0;  ///< In this row group.
};

}  // namespace

std::unique_ptr<TableReader> open_parquet(std::string_view file, std::pmr::memory_resource& memory) {
  return std::make_unique<ParquetReader>(file, memory);
}

}  // namespace weft::columnar
