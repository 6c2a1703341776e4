#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/weft/files/zip_archive.hpp"

// Names are given without their namespace's prefix, which each program chooses for itself.

namespace weft {

class XmlAttributes {
 public:
  /// Takes names and values in turn, up to a null. They must outlive their use.
  void assign(const char** pairs);

  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const;
  [[nodiscard]] std::string_view text(std::string_view name) const { return find(name).value_or(""); }
  [[nodiscard]] bool flag(std::string_view name) const { return text(name) == "1" || text(name) == "true"; }
  [[nodiscard]] uint32_t count(std::string_view name, uint32_t if_absent) const;

 private:
  std::vector<std::pair<std::string_view, const char*>> pairs_;
};

/// Throws Fault::Invalid unless `text` is a whole number.
uint32_t count_in(std::string_view text);

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual void open(std::string_view name, const XmlAttributes& attributes) = 0;
  virtual void close(std::string_view /*name*/) {}
  /// One run of text may come in several pieces.
  virtual void text(std::string_view /*piece*/) {}
};

/// Streams a part of a workbook to `handler`. Throws Fault::Invalid, and what the handler throws.
void read_xml(const ZipArchive& archive, const std::string& part, XmlHandler& handler);

}  // namespace weft
