#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/output/labels.hpp"
#include "query/output/sheet.hpp"
#include "query/output/time_text.hpp"

namespace weft {

struct CsvStyle {
  char separator = ',';
  char decimal = '.';
};

/// What a result's rows have in common.
struct Heading {
  std::string table;
  Shape shape = Shape::Rows;
  std::vector<std::string> columns;  ///< By `Sheet::Cell::column`.
  TimeStyle times;
  bool timed = true;  ///< If not, every time is null.
  CsvStyle csv;

  /// Those of a row's fields, in order: `time` and the rest.
  [[nodiscard]] std::vector<std::string_view> field_names() const;
};

/// Writes results in one output format. Its const calls are thread-safe. Its heading must outlive it.
class Format {
 public:
  /// The most that a byte of a name or a string can grow to.
  static constexpr size_t kEscapedBytes = 6;
  static constexpr size_t max_bytes(std::string_view text) { return text.size() * kEscapedBytes + 16; }

  virtual ~Format() = default;

  [[nodiscard]] virtual std::string_view content_type() const = 0;
  virtual void begin(std::string& /*out*/) const {}
  /// `cursor` leads to the rows that a limit kept out.
  virtual void end(std::string& /*out*/, const std::optional<std::string>& /*cursor*/) const {}

  /// Writes what stands for a sensor in its rows, in at most `max_bytes(sensor)`, and returns the end.
  virtual char* write_sensor(char* out, std::string_view sensor) const = 0;
  /// The most that a row takes, apart from its time, its sensor, its cells' values and `cell_bytes` for each.
  [[nodiscard]] virtual size_t row_bytes() const = 0;
  [[nodiscard]] virtual size_t cell_bytes() const { return 0; }
  /// Returns the end. `sensors` are by `Sheet::Row::sensor`. `first` tells whether these rows begin the result.
  virtual char* write(char* out, const Sheet& sheet, std::span<const Sheet::Row> rows, const Labels& sensors,
                      bool first) const = 0;

 protected:
  template <size_t kSize>
  static char* put(char* out, const char (&literal)[kSize]) {
    std::memcpy(out, literal, kSize - 1);
    return out + kSize - 1;
  }
};

/// What stands before the rows of a JSON result.
void begin_json_table(std::string& out, std::span<const std::string_view> columns);

std::unique_ptr<Format> json_format(const Heading& heading);
std::unique_ptr<Format> ndjson_format(const Heading& heading);
std::unique_ptr<Format> csv_format(const Heading& heading);
std::unique_ptr<Format> line_format(const Heading& heading);

}  // namespace weft
