#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "store/model/parameters.hpp"
#include "tools/weft/files/spill_file.hpp"

namespace weft {

/// What is imported as one file: a plain one, a file in a zip archive, or a sheet of a workbook.
struct InputPart {
  std::string name;  ///< For messages.
  std::filesystem::path path;
  std::optional<std::string> sheet;
  SpillFile::Range range;  ///< If it was unpacked.
};

struct Unpacked {
  SpillFile spill;
  std::vector<InputPart> parts;
  bool is_whole = true;  ///< Otherwise it has told of what could not be read.
};

/// Unpacks `file`, a workbook or a zip archive, as the arguments `sheet` and `member` choose. Throws `Error`.
Unpacked unpack(File file, const InputPart& whole, const Parameters& arguments);

}  // namespace weft
