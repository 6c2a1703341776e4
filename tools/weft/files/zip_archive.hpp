#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weft/files/temporary_storage.hpp"

struct zip;

namespace weft {

bool is_zip(std::string_view start_of_file);

/// Reads a zip archive, which is also what a workbook is. Throws `Error`.
class ZipArchive {
 public:
  /// `file` can seek.
  explicit ZipArchive(File file);

  /// Of the files, without the folders, in the archive's order.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const;
  /// Throws Fault::TooLarge, at once, if its files come to more than that.
  void check_size(uint64_t most_gibibytes) const;
  /// Gives the file piece by piece. Throws Fault::Invalid if it is missing or damaged, perhaps after the last piece.
  void read(const std::string& name, const std::function<void(std::string_view)>& receive) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace weft
