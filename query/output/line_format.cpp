#include <algorithm>

#include "query/output/format.hpp"
#include "query/output/number_text.hpp"
#include "store/model/line_escapes.hpp"

namespace weft {
namespace {

/// A longer row goes on in another line, since a reader takes 1 MiB in one by default.
constexpr ptrdiff_t kLongLineBytes = 256 * 1024;

char* write_escaped(char* out, std::string_view text, void (*append)(std::string&, std::string_view)) {
  thread_local std::string escaped;
  escaped.clear();
  append(escaped, text);
  return std::ranges::copy(escaped, out).out;
}

class LineProtocol final : public Format {
 public:
  explicit LineProtocol(const Heading& heading) : heading_(heading) {
    table_.add(max_bytes(heading.table),
               [&](char* out) { return write_escaped(out, heading.table, append_line_table); });
    for (const std::string& name : heading.columns) {
      keys_.add(max_bytes(name), [&](char* out) { return put(write_escaped(out, name, append_line_name), "="); });
    }
  }

  [[nodiscard]] std::string_view content_type() const override { return "text/plain; charset=utf-8"; }

  char* write_sensor(char* out, std::string_view sensor) const override {
    return write_escaped(out, sensor, append_line_sensor);
  }

  [[nodiscard]] size_t row_bytes() const override { return table_.longest_bytes() + sizeof " \n"; }
  /// Twice over, which leaves room for a long row to repeat its sensor and time.
  [[nodiscard]] size_t cell_bytes() const override { return 2 * keys_.longest_bytes() + kNumberBytes; }

  char* write(char* out, const Sheet& sheet, std::span<const Sheet::Row> rows, const Labels& sensors,
              bool /*first*/) const override {
    TimeWriter times({.epoch = heading_.times.epoch.value_or(1)});
    for (const Sheet::Row& row : rows) {
      for (std::span<const Sheet::Cell> cells = sheet.cells(row); !cells.empty();) {
        char* const fields = sensors.write(table_.write(out, 0), row.sensor);
        char* end = fields;
        for (; !cells.empty() && end - fields < kLongLineBytes + (fields - out); cells = cells.subspan(1)) {
          if (cells[0].type == ValueType::Null) continue;
          *end = end == fields ? ' ' : ',';
          end = write_value(keys_.write(end + 1, cells[0].column), sheet, cells[0]);
        }
        if (end == fields) break;  // A line needs a field.
        if (heading_.timed) end = times.write(put(end, " "), row.time);
        out = put(end, "\n");
      }
    }
    return out;
  }

 private:
  static char* write_value(char* out, const Sheet& sheet, const Sheet::Cell& cell) {
    if (cell.type == ValueType::String) return write_escaped(out, sheet.text(cell), append_line_string);
    out = write_number(out, cell.type, cell.bits);
    if (cell.type == ValueType::Int) return put(out, "i");
    return cell.type == ValueType::Uint ? put(out, "u") : out;
  }

  const Heading& heading_;
  Labels table_;
  Labels keys_;
};

}  // namespace

std::unique_ptr<Format> line_format(const Heading& heading) { return std::make_unique<LineProtocol>(heading); }

}  // namespace weft
