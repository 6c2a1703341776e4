#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cctz/time_zone.h>

#include "store/model/limits.hpp"
#include "store/model/names.hpp"
#include "store/model/parameters.hpp"
#include "store/model/time.hpp"

namespace weft {

/// `Value` is one bare value, as MQTT devices publish.
enum class InputFormat { Json, Line, Csv, Senml, Value, Arrow, Parquet };

/// Such a file is read only whole, and is no message.
constexpr bool is_columnar(std::optional<InputFormat> format) {
  return format == InputFormat::Arrow || format == InputFormat::Parquet;
}

/// What becomes of two rows of one body that give a cell different values. Keep moves the later on by a nanosecond.
enum class DuplicatePolicy { Refuse, Last, Keep };

/// Which keys of a JSON object, or columns of a file, mean what. All are dotted paths; `*` in a list matches any text.
struct KeyOptions {
  std::vector<std::string> sensor;  ///< Joined with `/`. Empty: the usual names.
  std::vector<std::string> time;    ///< Joined with a space. Empty: the usual names.
  std::string column;
  std::string value;
  std::vector<std::string> keep;     ///< If any, only these paths and what lies under them become columns.
  std::vector<std::string> drop;     ///< These never do.
  std::vector<std::string> strip;    ///< Leading paths to take off column names.
  std::vector<std::string> numbers;  ///< Paths whose strings are read as numbers, where they are.
  std::vector<std::string> pairs;    ///< Arrays of objects that each name a column and give its value.
  std::string pair_name = "name";
  std::string pair_value = "value";

  bool operator==(const KeyOptions&) const = default;
};

struct CsvOptions {
  std::optional<char> separator;
  std::optional<char> decimal;
  bool wide = false;  ///< One column per sensor.
  std::optional<uint64_t> header_line;
};

/// The names that `WriteOptions::from` accepts.
constexpr auto kWriteParameters = std::to_array<std::string_view>(
    {"namespace",  "table",       "sensor",     "format",  "precision",   "tz",      "sensor_key", "time_key",
     "column_key", "value_key",   "records",    "keep",    "drop",        "strip",   "numbers",    "pairs",
     "pair_name",  "pair_value",  "shape",      "column",  "time_format", "missing", "separator",  "decimal",
     "charset",    "header_line", "duplicates", "untimed", "min_time"});

/// How to read a body. A default-made one reads line protocol or JSON into the default namespace.
struct WriteOptions {
  TableName table;                    ///< Line protocol names its own tables.
  std::optional<std::string> sensor;  ///< Of readings that name none.
  std::optional<InputFormat> format;  ///< Without it, the body's first bytes tell.
  bool detects_senml = true;          ///< Whether JSON that looks like SenML is read as that.
  std::optional<Duration> precision;
  cctz::time_zone zone;
  Time min_time = kMinTime;  ///< An earlier time is from a clock that is not set yet, and counts as none.
  bool zone_is_given = false;
  std::string time_format;
  std::string charset;           ///< Empty for UTF-8.
  std::string column = "value";  ///< Of bare values, and of a file with one column per sensor.
  std::string records;
  std::vector<std::string> missing;
  std::optional<DuplicatePolicy> duplicates;  ///< Without it, Refuse for CSV, Arrow and Parquet; else Last.
  std::optional<bool> refuses_untimed;        ///< Unless so, readings without a time are dated on arrival.
  KeyOptions keys;
  CsvOptions csv;
  Limits limits;
  /// For line protocol whose comments are instructions: `Reader::read` returns after each, with it in the report.
  bool is_export = false;

  /// Throws Fault::Invalid for an unknown parameter or a bad value. `mapping` is not known: see `with_mapping`.
  /// `content_type` gives the format and the charset, unless the parameters do.
  static WriteOptions from(const Parameters& parameters, const Limits& limits, std::string_view content_type = {});
};

/// The request's parameters but `mapping`, and those of the named mapping that the request does not set itself.
Parameters with_mapping(const Parameters& request, const Parameters& mapping);

}  // namespace weft
