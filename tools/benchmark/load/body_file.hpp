#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/benchmark/load/system_calls.hpp"

namespace weft::load {

/// A file of request bodies, each after its length as four bytes in this machine's order, mapped for reading.
class BodyFile {
 public:
  /// Appends one body to such a file. Throws std::system_error if it cannot.
  static void append(std::FILE* file, std::string_view body);

  explicit BodyFile(const std::string& path);
  BodyFile(const BodyFile&) = delete;
  BodyFile& operator=(const BodyFile&) = delete;
  ~BodyFile();

  std::span<const std::string_view> bodies() const { return bodies_; }
  int descriptor() const { return file_.number(); }
  off_t offset_of(std::string_view body) const { return body.data() - bytes_.data(); }

 private:
  Descriptor file_;
  std::span<char> bytes_;
  std::vector<std::string_view> bodies_;
};

}  // namespace weft::load
