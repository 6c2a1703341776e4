#pragma once

#include <array>

#include "store/local/codec/integers.hpp"
#include "store/model/chunk.hpp"

namespace weft {

/// How a block's rows divide among its sensors.
class SensorRuns {
 public:
  explicit SensorRuns(Buffer<uint32_t> lengths);

  [[nodiscard]] Runs lengths() const { return lengths_; }
  [[nodiscard]] size_t rows() const { return ends_.empty() ? 0 : ends_.back(); }
  /// How some of the rows, ascending, divide among the sensors.
  [[nodiscard]] Buffer<uint32_t> among(std::span<const uint32_t> some) const;

 private:
  Buffer<uint32_t> lengths_;
  Buffer<uint32_t> ends_;
};

/// Appends one column of a block: which rows have a cell, the cells' types, and the values of each type.
void encode_column(const Column& column, const SensorRuns& runs, Effort effort, ByteWriter& out);
/// `cells` is from 1 to `runs.rows()`.
Column decode_column(ByteReader& in, size_t cells, const SensorRuns& runs, uint64_t most_text_bytes = 1U << 30U);

/// The cells of one type, with their rows.
Column cells_of_type(const Column& column, ValueType type);

inline constexpr std::array kStoredTypes{ValueType::Float, ValueType::Int, ValueType::Uint, ValueType::Bool,
                                         ValueType::String};

}  // namespace weft
