#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/weft/files/spill_file.hpp"
#include "tools/weft/files/zip_archive.hpp"

// Weft reads the XML of .xlsx and .ods itself. liborcus would not do: version 0.17 leaves out text that is not shared,
// and of .ods the times of day, bools and percentages; and after a merged cell it puts values in the wrong column.

namespace weft {

struct Worksheet {
  std::string name;
  bool is_hidden = false;
  SpillFile::Range text;        ///< As ingest/csv/sheet.hpp has it.
  bool has_timed_rows = false;  ///< Whether its first rows look like readings.
  uint64_t unsaved_formulas = 0;
  std::string first_unsaved_formula;  ///< Its cell, such as `C2`.
};

bool is_workbook(const ZipArchive& archive);

/// Appends the text of each sheet to `spill`: of the `wanted` ones only, if there are any. Throws `Error`.
std::vector<Worksheet> read_workbook(const ZipArchive& archive, const std::vector<std::string>& wanted,
                                     SpillFile& spill);

/// The sheets that are `wanted`, or else the only one with readings. `*` stands for all that have some.
/// Throws Fault::Invalid, naming the choices.
std::vector<Worksheet> chosen_sheets(const std::vector<Worksheet>& sheets, const std::vector<std::string>& wanted);

}  // namespace weft
