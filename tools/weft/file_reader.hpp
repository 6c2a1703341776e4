#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>

#include "ingest/report.hpp"
#include "ingest/write_options.hpp"
#include "store/model/batch.hpp"
#include "store/model/units.hpp"
#include "tools/weft/input_file.hpp"
#include "tools/weft/unpacking.hpp"

namespace weft {

/// Reads a file of any size into batches, and shows how far it is. Throws `Error`.
class FileReader {
 public:
  /// Reads the start of `file`, which holds `part`, to settle what `options` leave open.
  FileReader(InputFile& file, const InputPart& part, WriteOptions options);

  [[nodiscard]] const WriteOptions& options() const { return options_; }
  /// Calls `take` with each batch, which may be empty. `take` may clear the report's refusals and comment.
  void read(Report& report, const std::function<void(Batch&)>& take);
  /// Those that the file has given so far, by table.
  [[nodiscard]] const std::map<std::string, Units>& units() const { return units_; }

 private:
  void complete_options(const InputPart& part);
  /// `is_checking` says that the batches are not yet stored.
  void parse(const WriteOptions& options, bool is_checking, Report& report, const std::function<void(Batch&)>& take);
  void show(uint64_t readings) const;

  InputFile& file_;
  WriteOptions options_;
  PaddedText first_;
  std::map<std::string, Units> units_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace weft
