#include "tools/weft/archive/partitions.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "store/disk/bytes.hpp"
#include "store/model/ascii.hpp"

namespace weft::archive {
namespace {

/// A file's name has 255 bytes at most, and two of these go in one S3 key of 1024.
constexpr size_t kMostValueBytes = 128;
constexpr size_t kCutValueBytes = 96;

/// Percent-encoded. What is not ASCII stays as it is, since Spark decodes each byte as a character.
std::string partition_value(std::string_view name) {
  const bool reads_as_null = lower_case(name) == "null" || name == "__HIVE_DEFAULT_PARTITION__";
  std::string value;
  size_t cut = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const auto byte = static_cast<unsigned char>(name[at]);
    if (value.size() <= kCutValueBytes && (byte & 0xC0U) != 0x80) cut = value.size();
    // FAT drops a dot at the end of a name.
    const bool is_plain =
        std::isalnum(byte) != 0 || byte >= 0x80 || byte == '-' || byte == '_' || (byte == '.' && at + 1 < name.size());
    value += is_plain && !(reads_as_null && at == 0) ? std::string(1, name[at]) : fmt::format("%{:02X}", byte);
  }
  return value.size() <= kMostValueBytes ? value : fmt::format("{}~{:016x}", value.substr(0, cut), checksum(name));
}

std::filesystem::path path_of_table(const TableName& table) {
  return fmt::format("namespace={}/table={}", partition_value(table.space), partition_value(table.table));
}

}  // namespace

std::filesystem::path path_of_month(const TableName& table, std::string_view month) {
  return path_of_table(table) / ("month=" + partition_value(month)) / "data.parquet";
}

std::filesystem::path path_of_ledger(const TableName& table) { return path_of_table(table) / "_weft.json"; }

std::string field_name_of(std::string_view column) {
  const std::string lower = lower_case(column);
  return fmt::format("{}{}", lower == "namespace" || lower == "table" || lower == "month" ? ":" : "", column);
}

}  // namespace weft::archive
