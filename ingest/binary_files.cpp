#include "ingest/binary_files.hpp"

#include <algorithm>
#include <array>

#include "store/model/error.hpp"

namespace weft {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;  ///< Enough of them that no text starts so. A dot stands for any.
  std::string_view kind;
  std::string_view advice;
  std::optional<InputFormat> format;
};

constexpr std::string_view kExport = "export its readings as CSV";
constexpr std::string_view kAsParquet = "send it over HTTP with format=parquet";
constexpr std::string_view kAsArrow = "send it over HTTP with format=arrow";
constexpr std::string_view kUnpack = "unpack it";
constexpr std::string_view kInflate = "unpack it, or send it with its Content-Encoding";

constexpr auto kSignatures = std::to_array<Signature>({
    {"PAR1\x15", "a Parquet file", kAsParquet, InputFormat::Parquet},
    {"ARROW1\0\0"sv, "an Arrow file", kAsArrow, InputFormat::Arrow},
    {"\xFF\xFF\xFF\xFF", "an Arrow stream", kAsArrow, InputFormat::Arrow},
    {"\x89HDF\r\n", "an HDF5 or NetCDF file", kExport},
    {"\xD0\xCF\x11\xE0", "an old Excel workbook (.xls) or one with a password",
     "save it as .xlsx with no password, or as CSV"},
    {"PK\x03\x04", "a workbook or a zip archive", "load it with `weft import`, or send its readings as CSV"},
    {"SQLite format 3\0"sv, "an SQLite database", kExport},
    {"........DUCK.\0"sv, "a DuckDB database", kExport},
    {"\0\1\0\0Standard "sv, "an Access database", kExport},
    {"PGDMP\1", "a dump of a PostgreSQL database", kExport},
    {"RRD\0"sv, "an RRDtool database", kExport},
    {"\x1F\x8B", "compressed with gzip", kInflate},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", kInflate},
    {"\xFD\x37zXZ", "compressed with xz", kUnpack},
    {"BZh.1AY&SY", "compressed with bzip2", kUnpack},
    {"7z\xBC\xAF", "a 7z archive", kUnpack},
});

const Signature* signature_of(std::string_view start) {
  const auto fits = [](char wanted, char byte) { return wanted == byte || wanted == '.'; };
#pragma GCC unroll 32
  for (const Signature& each : kSignatures) {
    if (start.size() >= each.bytes.size() && std::equal(each.bytes.begin(), each.bytes.end(), start.begin(), fits))
      return &each;
  }
  return nullptr;
}

}  // namespace

void refuse_binary_file(std::string_view start) {
  if (const Signature* found = signature_of(start))
    fail(Fault::Invalid, "the data is {}, not text; {}", found->kind, found->advice);
}

std::optional<InputFormat> columnar_format_of(std::string_view start) {
  const Signature* found = signature_of(start);
  return found == nullptr ? std::nullopt : found->format;
}

}  // namespace weft
