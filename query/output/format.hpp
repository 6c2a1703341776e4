#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "query/output/labels.hpp"
#include "query/output/sheet.hpp"
#include "query/output/time_text.hpp"

namespace weft {

struct CsvStyle {
  char separator = ',';
  char decimal = '.';
};

struct TextStyle {
  TimeStyle times;
  CsvStyle csv;
};

/// What stands for the tables and sensors of a sheet's rows, by `Sheet::Row::sensor`.
struct RowLabels {
  Labels tables;  ///< Empty unless the heading names tables.
  Labels sensors;
};

/// Writes results in one text format. Its const calls are thread-safe. Its heading and style must outlive it.
class Format {
 public:
  /// The most that a byte of a name or a string can grow to.
  static constexpr size_t kEscapedBytes = 6;
  static constexpr size_t max_bytes(std::string_view text) { return text.size() * kEscapedBytes + 16; }

  virtual ~Format() = default;

  [[nodiscard]] virtual std::string_view content_type() const = 0;
  /// Whether all of its times should have as many decimals.
  [[nodiscard]] virtual bool aligns_times() const { return false; }
  virtual void begin(std::string& /*out*/) const {}
  /// `cursor` leads to the rows that a limit kept out.
  virtual void end(std::string& /*out*/, const std::optional<std::string>& /*cursor*/) const {}

  /// Writes what stands for a sensor in its rows, in at most `max_bytes(sensor)`, and returns the end.
  virtual char* write_sensor(char* out, std::string_view sensor) const = 0;
  virtual char* write_table(char* out, std::string_view table) const { return write_sensor(out, table); }
  /// The most that a row takes, apart from its time, its labels, its cells' values and `cell_bytes` for each.
  [[nodiscard]] virtual size_t row_bytes() const = 0;
  [[nodiscard]] virtual size_t cell_bytes() const { return 0; }
  /// Returns the end. `first` tells whether these rows begin the result.
  virtual char* write(char* out, const Sheet& sheet, std::span<const Sheet::Row> rows, const RowLabels& labels,
                      bool first) const = 0;

 protected:
  template <size_t kSize>
  static char* put(char* out, const char (&literal)[kSize]) {
    std::memcpy(out, literal, kSize - 1);
    return out + kSize - 1;
  }
};

using MakeFormat = std::unique_ptr<Format> (*)(const Heading&, const TextStyle&);

std::unique_ptr<Format> json_format(const Heading& heading, const TextStyle& style);
std::unique_ptr<Format> ndjson_format(const Heading& heading, const TextStyle& style);
std::unique_ptr<Format> csv_format(const Heading& heading, const TextStyle& style);
/// Throws Fault::Invalid unless the rows are readings.
std::unique_ptr<Format> line_format(const Heading& heading, const TextStyle& style);

}  // namespace weft
