#include "columnar/table_reader.hpp"

#include <algorithm>

#include "columnar/file_bytes.hpp"

namespace weft::columnar {
namespace {

constexpr size_t kStepCells = 4096;
/// Far more than the best compression of a constant column gives.
constexpr uint64_t kMostRowsPerByte = 1 << 15;

}  // namespace

void TableReader::describe(Schema schema, uint64_t rows, size_t file_bytes) {
  if (rows / kMostRowsPerByte > file_bytes) fail(Fault::Invalid, "the file claims {} rows, but cannot hold them", rows);
  schema_ = std::move(schema);
  rows_ = rows;
  for (const Field& field : schema_.fields)
    is_read_.push_back(field.type != Type::Unsupported && field.type != Type::Null);
  step_rows_ = kStepCells / std::clamp<size_t>(schema_.fields.size(), 1, kStepCells);
  cells_.resize(step_rows_ * schema_.fields.size());
}

size_t TableReader::next() {
  const size_t count = std::min(rows_at_hand(), step_rows_);
  if (count == 0) return 0;
  for (size_t field = 0; field < is_read_.size(); ++field) {
    if (is_read_[field]) read(field, std::span(cells_).subspan(field * step_rows_, count));
  }
  advance(count);
  return count;
}

}  // namespace weft::columnar
