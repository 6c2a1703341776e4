#pragma once

#include <string>
#include <vector>

#include "query/expression/formula.hpp"
#include "query/output/sheet.hpp"
#include "query/pipeline/resources.hpp"
#include "query/planning/query.hpp"

namespace weft {

/// Works out a query's `compute` columns from the other columns of each finished row. Thread-safe.
class ComputedColumns {
 public:
  ComputedColumns() = default;
  /// Its chunks will have `chunk_columns` before its own. It adds its names to the result's, and in a wide result
  /// becomes a last group. Throws Fault::Invalid on a mistake.
  ComputedColumns(const Query& query, const Resources& resources, size_t chunk_columns, std::vector<std::string>& names,
                  Sheet::WideColumns& wide);

  [[nodiscard]] size_t size() const { return formulas_.size(); }
  /// In a wide result, the chunk has all the rows of its times.
  void add_to(Chunk& chunk) const;
  /// Whether a chunk's column is one of these.
  [[nodiscard]] bool includes(const Column& column) const { return column.position >= first_position_; }

 private:
  /// A wide result's column, and where its cells are in a chunk.
  struct Operand {
    uint32_t place;
    uint32_t group;
    uint32_t column;
  };

  void find_operands(const Sheet::WideColumns& wide);
  void evaluate(Chunk& chunk) const;
  [[nodiscard]] Chunk operands_by_time(const Chunk& chunk) const;
  void add_as_group(Chunk& chunk) const;

  std::vector<Formula> formulas_;  ///< They read places among the result's columns.
  uint32_t first_place_ = 0;       ///< Of its own there.
  uint32_t first_position_ = 0;    ///< Of its own in a chunk.
  bool fills_ = false;             ///< Whether every row needs a cell, if only a null.
  std::stop_token stop_;
  std::optional<uint32_t> wide_group_;
  std::vector<Operand> operands_;
};

}  // namespace weft
