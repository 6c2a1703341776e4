#include "tools/weft/workbook/workbook.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "tools/weft/workbook/formats.hpp"

namespace weft {
namespace {

bool is_open_document(const ZipArchive& archive) { return archive.has("mimetype") && archive.has("content.xml"); }

std::string names_of(const std::vector<Worksheet>& sheets) {
  std::vector<std::string> names;
  for (const Worksheet& sheet : sheets) names.push_back(in_quotes(sheet.name));
  return fmt::to_string(fmt::join(names, ", "));
}

/// Each test narrows the choice, unless it would leave none.
std::vector<Worksheet> likeliest(std::vector<Worksheet> sheets) {
  std::erase_if(sheets, [](const Worksheet& sheet) { return sheet.text.size_bytes == 0; });
  if (sheets.empty()) fail(Fault::Invalid, "the workbook has no sheet with anything in it");
  const auto prefer = [&](auto test) {
    if (std::ranges::any_of(sheets, test)) std::erase_if(sheets, std::not_fn(test));
  };
  prefer([](const Worksheet& sheet) { return !sheet.is_hidden; });
  prefer([](const Worksheet& sheet) { return sheet.has_timed_rows; });
  return sheets;
}

}  // namespace

bool is_workbook(const ZipArchive& archive) { return is_open_document(archive) || archive.has("[Content_Types].xml"); }

std::vector<Worksheet> read_workbook(const ZipArchive& archive, const std::vector<std::string>& wanted,
                                     SpillFile& spill) {
  archive.check_size(kMostWorkbookGibibytes);
  SheetWriter writer(spill, std::ranges::count(wanted, "*") > 0 ? std::vector<std::string>() : wanted);
  is_open_document(archive) ? read_ods(archive, writer) : read_xlsx(archive, writer);
  return writer.sheets();
}

std::vector<Worksheet> chosen_sheets(const std::vector<Worksheet>& sheets, const std::vector<std::string>& wanted) {
  if (std::ranges::count(wanted, "*") > 0) return likeliest(sheets);
  std::vector<Worksheet> chosen;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(sheets, name, &Worksheet::name);
    if (found == sheets.end()) {
      fail(Fault::Invalid, "the workbook has no sheet {}; it has {}", in_quotes(name), names_of(sheets));
    }
    chosen.push_back(*found);
  }
  if (!chosen.empty()) return chosen;
  chosen = likeliest(sheets);
  if (chosen.size() == 1) return chosen;
  fail(Fault::Invalid,
       "the readings could be in any of the sheets {}; choose with --sheet NAME, or take all with --sheet '*'",
       names_of(chosen));
}

}  // namespace weft
