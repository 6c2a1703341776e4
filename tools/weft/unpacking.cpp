#include "tools/weft/unpacking.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fnmatch.h>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "tools/weft/files/zip_archive.hpp"
#include "tools/weft/terminal.hpp"
#include "tools/weft/workbook/workbook.hpp"

namespace weft {
namespace {

constexpr uint64_t kMostArchiveGibibytes = 32;

/// What file managers and office programs leave in a folder.
bool is_litter(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().native());
  return name.starts_with('.') || name.starts_with("~$") || name == "thumbs.db" || name == "desktop.ini" ||
         std::ranges::count(path, "__MACOSX") > 0;
}

bool is_for_people(const std::filesystem::path& path) {
  static constexpr std::array kExtensions{".pdf",  ".md",  ".htm", ".html", ".doc",
                                          ".docx", ".odt", ".png", ".jpg",  ".jpeg"};
  static constexpr std::array kStems{"readme", "license", "licence"};
  return std::ranges::count(kExtensions, lower_case(path.extension().native())) > 0 ||
         std::ranges::count(kStems, lower_case(path.stem().native())) > 0;
}

/// With its folders or without.
bool matches(const std::filesystem::path& path, const std::string& pattern) {
  return path == pattern || fnmatch(pattern.c_str(), path.c_str(), 0) == 0 ||
         fnmatch(pattern.c_str(), path.filename().c_str(), 0) == 0;
}

class Unpacker {
 public:
  explicit Unpacker(const Parameters& arguments) : sheets_(arguments.all("sheet")), members_(arguments.all("member")) {}

  Unpacked run(const ZipArchive& archive, const InputPart& whole) && {
    is_workbook(archive) ? add_sheets(archive, whole) : add_members(archive, whole);
    return std::move(unpacked_);
  }

 private:
  void add_sheets(const ZipArchive& archive, const InputPart& workbook) {
    show_progress(fmt::format("opening {}", in_quotes(workbook.path.filename().native())));
    for (const Worksheet& sheet : chosen_sheets(read_workbook(archive, sheets_, unpacked_.spill), sheets_)) {
      const std::string name = fmt::format("{}, sheet {}", workbook.name, in_quotes(sheet.name));
      unpacked_.parts.push_back({name, workbook.path, sheet.name, sheet.text});
      if (sheet.unsaved_formulas == 0) continue;
      tell_of_loss(name, fmt::format("formulas with no saved result: {}, the first in {}; have a spreadsheet program "
                                     "recalculate the workbook, and save it",
                                     sheet.unsaved_formulas, sheet.first_unsaved_formula));
    }
  }

  void add_members(const ZipArchive& archive, const InputPart& whole) {
    archive.check_size(kMostArchiveGibibytes);
    for (const std::string& name : chosen_members(archive, whole)) {
      const InputPart member{fmt::format("{}/{}", whole.name, name), name};
      try {
        add_member(archive, member);
      } catch (const Error& error) {
        if (error.fault() == Fault::Unavailable) throw;
        tell_of_loss(member.name, error.what());
      }
    }
    if (unpacked_.parts.empty()) fail(Fault::Invalid, "the archive has no file of readings that can be read");
  }

  [[nodiscard]] std::vector<std::string> chosen_members(const ZipArchive& archive, const InputPart& whole) const {
    std::vector<std::string> names = archive.names();
    std::ranges::sort(names);
    if (const auto twin = std::ranges::adjacent_find(names); twin != names.end()) {
      fail(Fault::Invalid, "the archive has two files called {}; unpack it", Quoted{*twin});
    }
    std::erase_if(names, is_litter);
    for (const std::string& pattern : members_) {
      if (std::ranges::any_of(names, [&](const std::string& name) { return matches(name, pattern); })) continue;
      fail(Fault::Invalid, "the archive has no file that matches {}", Quoted{pattern});
    }
    std::erase_if(names, [&](const std::string& name) {
      if (members_.empty() && is_for_people(name)) tell(fmt::format("{}/{}: passed over", whole.name, name));
      if (members_.empty()) return is_for_people(name);
      return std::ranges::none_of(members_, [&](const std::string& pattern) { return matches(name, pattern); });
    });
    return names;
  }

  void add_member(const ZipArchive& archive, InputPart member) {
    show_progress(fmt::format("unpacking {}", in_quotes(member.path.filename().native())));
    SpillFile& spill = unpacked_.spill;
    std::optional<SpillFile> inner;
    member.range.start = spill.size_bytes();
    archive.read(member.path, [&](std::string_view piece) {
      if (member.range.size_bytes == 0 && is_zip(piece)) inner.emplace();
      (inner ? *inner : spill).append(piece);
      member.range.size_bytes += piece.size();
    });
    if (!inner) return unpacked_.parts.push_back(std::move(member));
    const ZipArchive workbook(std::move(*inner).release());
    if (!is_workbook(workbook)) fail(Fault::Invalid, "it is an archive within an archive; unpack the outer one");
    if (spill.size_bytes() > kMostArchiveGibibytes * 1024 * kMiB) {
      fail(Fault::TooLarge, "the archive's workbooks come to more than the limit of {} GiB", kMostArchiveGibibytes);
    }
    add_sheets(workbook, member);
  }

  void tell_of_loss(std::string_view name, std::string_view reason) {
    tell(fmt::format("{}: {}", name, reason));
    unpacked_.is_whole = false;
  }

  std::vector<std::string> sheets_;
  std::vector<std::string> members_;
  Unpacked unpacked_;
};

}  // namespace

Unpacked unpack(File file, const InputPart& whole, const Parameters& arguments) {
  try {
    return Unpacker(arguments).run(ZipArchive(std::move(file)), whole);
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", whole.name, error.what());
  }
}

}  // namespace weft
