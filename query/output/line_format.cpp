#include "query/output/format.hpp"
#include "query/output/line_text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// A longer row goes on in another line, since a reader takes 1 MiB in one by default.
constexpr ptrdiff_t kLongLineBytes = 256 * 1024;

class LineProtocol final : public Format {
 public:
  LineProtocol(const Heading& heading, const TextStyle& style)
      : heading_(heading), unit_(style.times.epoch.value_or(1)) {
    if (heading.time == TimeField::Absent) {
      fail(Fault::Invalid, "line protocol is for readings; list sensors with format=json, ndjson or csv");
    }
    table_.add(max_bytes(heading.table), [&](char* out) { return write_table(out, heading.table); });
    for (const std::string& name : heading.columns) {
      keys_.add(max_bytes(name), [&](char* out) { return put(write_line_escaped(out, name, append_line_name), "="); });
    }
  }

  [[nodiscard]] std::string_view content_type() const override { return "text/plain; charset=utf-8"; }

  char* write_sensor(char* out, std::string_view sensor) const override {
    return write_line_escaped(out, sensor, append_line_sensor);
  }
  char* write_table(char* out, std::string_view table) const override {
    return write_line_escaped(out, table, append_line_table);
  }

  [[nodiscard]] size_t row_bytes() const override { return table_.longest_bytes() + sizeof " \n"; }
  /// Twice over, which leaves room for a long row to repeat its sensor and time.
  [[nodiscard]] size_t cell_bytes() const override { return 2 * keys_.longest_bytes() + kNumberBytes; }

  char* write(char* out, const Sheet& sheet, std::span<const Sheet::Row> rows, const RowLabels& labels,
              bool /*first*/) const override {
    TimeWriter times({.epoch = unit_});
    for (const Sheet::Row& row : rows) {
      for (std::span<const Sheet::Cell> cells = sheet.cells(row); !cells.empty();) {
        char* const tags = heading_.names_tables ? labels.tables.write(out, row.sensor) : table_.write(out, 0);
        char* const fields = labels.sensors.write(tags, row.sensor);
        char* end = fields;
        for (; !cells.empty() && end - fields < kLongLineBytes + (fields - out); cells = cells.subspan(1)) {
          if (cells[0].type == ValueType::Null) continue;
          *end = end == fields ? ' ' : ',';
          end = write_value(keys_.write(end + 1, cells[0].column), sheet, cells[0]);
        }
        if (end == fields) break;  // A line needs a field.
        if (heading_.time == TimeField::Given) end = times.write(put(end, " "), row.time);
        out = put(end, "\n");
      }
    }
    return out;
  }

 private:
  static char* write_value(char* out, const Sheet& sheet, const Sheet::Cell& cell) {
    if (cell.type == ValueType::String) return write_line_value(out, Value::of_string(sheet.text(cell)));
    return write_line_value(out, {cell.type, cell.bits, {}});
  }

  const Heading& heading_;
  Duration unit_;
  Labels table_;
  Labels keys_;
};

}  // namespace

std::unique_ptr<Format> line_format(const Heading& heading, const TextStyle& style) {
  return std::make_unique<LineProtocol>(heading, style);
}

}  // namespace weft
