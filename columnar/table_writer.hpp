#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "columnar/schema.hpp"
#include "store/model/buffer.hpp"

namespace weft::columnar {

/// One field's cells in some rows.
struct Array {
  /// By row: a value's bits, a time in its field's unit, a place among the labels, or bits for `stored_text`.
  /// A null's are 0.
  Buffer<uint64_t> values;
  Buffer<uint8_t> present;  ///< By row: 1, or 0 for a null. May be empty if none is null.
  std::string strings;      ///< The heap for `stored_text`.
};

/// Writes a file from its start to its end, so it may go straight to a socket. Each call appends to `out`.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  virtual void begin(std::string& out) = 0;
  /// Takes an array for each field, all of one length. It may hold the rows back.
  virtual void write(std::span<const Array> arrays, std::string& out) = 0;
  virtual void end(std::string& out) = 0;
  /// What it holds between calls.
  [[nodiscard]] virtual size_t size_bytes() const = 0;
};

/// The IPC stream, uncompressed, with a record batch for each `write`.
std::unique_ptr<TableWriter> arrow_writer(Schema schema);
/// Compresses with zstd, on several cores. It ends a row group once it holds `group_bytes` of cells.
std::unique_ptr<TableWriter> parquet_writer(Schema schema, size_t group_bytes);

}  // namespace weft::columnar
