#include "config/memory_size.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <string>

#include <unistd.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

struct Unit {
  std::string_view name;
  double bytes;
};
constexpr std::array<Unit, 10> kUnits{{{"", 1},
                                       {"B", 1},
                                       {"kB", 1e3},
                                       {"MB", 1e6},
                                       {"GB", 1e9},
                                       {"TB", 1e12},
                                       {"KiB", 0x1p10},
                                       {"MiB", 0x1p20},
                                       {"GiB", 0x1p30},
                                       {"TiB", 0x1p40}}};

/// A missing file and the word `max` both mean no limit.
size_t limit_in(const std::filesystem::path& file) {
  size_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : SIZE_MAX;
}

}  // namespace

size_t parse_size(std::string_view text, size_t least, size_t most) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  std::string_view name(end, text.end());
  if (name.starts_with(' ')) name.remove_prefix(1);
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  if (error != std::errc{} || unit == kUnits.end()) {
    fail(Fault::Invalid, "{} is not a size, such as 512KiB, 256MiB or 2GiB", in_quotes(text));
  }
  const double bytes = number * unit->bytes;
  if (!(bytes >= static_cast<double>(least) && bytes <= static_cast<double>(most))) {
    fail(Fault::Invalid, "expected from {} to {}, not {}", format_size(least), format_size(most), text);
  }
  return static_cast<size_t>(bytes);
}

std::string format_size(size_t bytes) {
  for (const Unit& unit : kUnits | std::views::reverse | std::views::take(4)) {
    const auto size = static_cast<size_t>(unit.bytes);
    if (bytes >= size && bytes % size == 0) return fmt::format("{}{}", bytes / size, unit.name);
  }
  return fmt::format("{} bytes", bytes);
}

size_t machine_memory_bytes() {
  const std::filesystem::path root = "/sys/fs/cgroup";
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  bytes = std::min({bytes, limit_in(root / "memory.max"), limit_in(root / "memory/memory.limit_in_bytes")});
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4); !group.empty(); group = group.parent_path()) {
      bytes = std::min({bytes, limit_in(root / group / "memory.max"), limit_in(root / group / "memory.high")});
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace weft
