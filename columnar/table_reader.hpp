#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "columnar/schema.hpp"
#include "store/model/value.hpp"

namespace weft::columnar {

/// Reads a file's rows, a few at a time. The file's bytes must outlive it. They are not trusted: opening and reading
/// throw Fault::Invalid for what is damaged or not supported, and Fault::TooLarge for what is past a limit.
class TableReader {
 public:
  virtual ~TableReader() = default;

  [[nodiscard]] const Schema& schema() const { return schema_; }
  /// As the file claims. `next` throws if it has fewer.
  [[nodiscard]] uint64_t rows() const { return rows_; }
  /// Leaves a field unread, so that its cells are null, as an Unsupported one's always are. Call it before `next`.
  void skip(size_t field) { is_read_[field] = false; }

  /// Reads some more rows, and returns how many: 0 at the end.
  size_t next();
  /// One of the cells that `next` read. NaN and infinities are null. Text is not checked to be UTF-8.
  [[nodiscard]] const Value& cell(size_t row, size_t field) const { return cells_[field * step_rows_ + row]; }

 protected:
  /// Called once, when the file is open.
  void describe(Schema schema, uint64_t rows, size_t file_bytes);
  [[nodiscard]] bool is_read(size_t field) const { return is_read_[field]; }

  /// How many rows every field that is read can give in one go: 0 at the end.
  virtual size_t rows_at_hand() = 0;
  virtual void read(size_t field, std::span<Value> cells) = 0;
  virtual void advance(size_t rows) = 0;

 private:
  Schema schema_;
  uint64_t rows_ = 0;
  std::vector<bool> is_read_;
  size_t step_rows_ = 0;
  std::vector<Value> cells_;
};

/// Whatever grows with a file's pages, batches and metadata comes from `memory`, which may throw `Error` to refuse it.
std::unique_ptr<TableReader> open_parquet(std::string_view file,
                                          std::pmr::memory_resource& memory = *std::pmr::new_delete_resource());
/// Takes the IPC stream and the IPC file (Feather) alike.
std::unique_ptr<TableReader> open_arrow(std::string_view file,
                                        std::pmr::memory_resource& memory = *std::pmr::new_delete_resource());

}  // namespace weft::columnar
