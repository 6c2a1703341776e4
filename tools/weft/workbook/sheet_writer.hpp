#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weft/workbook/cell.hpp"
#include "tools/weft/workbook/workbook.hpp"

namespace weft {

/// Of a workbook's XML, and of the text that it comes to.
constexpr uint64_t kMostWorkbookGibibytes = 4;

/// Takes the cells of a workbook in order, and writes its sheets as text. Rows and columns count from 0.
class SheetWriter {
 public:
  /// If no sheet is `wanted`, all are.
  SheetWriter(SpillFile& spill, std::vector<std::string> wanted)
      : spill_(spill), wanted_(std::move(wanted)), start_bytes_(spill.size_bytes()) {}

  /// Returns whether its cells are wanted.
  bool start_sheet(std::string_view name, bool is_hidden);
  void start_row(uint64_t row);
  void add(uint64_t column, const SheetCell& cell, uint32_t repeats = 1);
  void end_row(uint32_t repeats = 1);

  [[nodiscard]] const std::vector<Worksheet>& sheets() const { return sheets_; }

 private:
  void append(const SheetCell& cell);
  void look_for_readings();

  SpillFile& spill_;
  std::vector<std::string> wanted_;
  uint64_t start_bytes_;
  std::vector<Worksheet> sheets_;

  uint64_t written_rows_ = 0;
  uint64_t row_ = 0;
  uint64_t next_column_ = 0;
  std::string line_;

  unsigned filled_rows_ = 0;  ///< These two are counted only in a sheet's first rows.
  unsigned timed_rows_ = 0;
  bool row_has_time_ = false;
  bool row_has_number_ = false;
};

}  // namespace weft
