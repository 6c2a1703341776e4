#include "query/influxql/envelope.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "query/output/csv_text.hpp"
#include "query/output/json_writer.hpp"
#include "query/output/number_text.hpp"
#include "store/model/line_escapes.hpp"

namespace weft::influxql {
namespace {

/// Rows are gathered up to this size, as appending each on its own costs more than writing it.
constexpr size_t kTextBytes = 8192;
/// Room for a time, and for any number without an exponent.
constexpr size_t kCellBytes = 512;

template <bool kCsv>
char* write_value(char* out, ValueType type, uint64_t bits) {
  if (type == ValueType::Null) return kCsv ? out : std::copy_n("null", 4, out);
  char* const end = write_number(out, type, bits);
  if (!kCsv || type != ValueType::Float || std::find(out, end, 'e') == end) return end;
  return std::to_chars(out, out + kCellBytes, std::bit_cast<double>(bits), std::chars_format::fixed).ptr;
}

}  // namespace

void Envelope::begin_statement(std::string& out, size_t id, TimeStyle times) {
  statement_ = id;
  if (is_csv_ && !times.epoch) times.epoch = 1;
  times_ = TimeWriter(times);
  series_open_ = false;
  rows_ = nullptr;
  if (!is_csv_) open_result(out);
}

void Envelope::begin_series(const SeriesHeading& heading) {
  heading_ = &heading;
  rows_begun_ = 0;
}

bool Envelope::add_rows(std::string& out, Results& results, size_t enough) {
  while (out.size() < enough) {
    if (rows_ == nullptr || row_ == rows_->size) {
      rows_ = results.next_rows();
      if (rows_ == nullptr) return true;
      row_ = 0;
      cells_.assign(rows_->columns.size(), 0);
    }
    if (column_ == 0 && (rows_begun_ == 0 || rows_begun_ == chunk_rows_))
      is_csv_ ? open_csv_series(out) : open_series(out);
    is_csv_ ? write_cells<true>(out) : write_cells<false>(out);
  }
  return false;
}

template <bool kCsv>
void Envelope::write_cells(std::string& out) {
  const size_t room = kTextBytes + 2 * kCellBytes + row_start_.size();
  text_.resize(room);
  const Rows& rows = *rows_;
  size_t size = 0;
  do {
    char* end = text_.data() + size;
    if (column_ == 0) {
      if (kCsv) end = std::ranges::copy(row_start_, end).out;
      if (rows_begun_++ != 0 && !kCsv) *end++ = ',';
      if (!kCsv) *end++ = '[';
      if (!rows.times.empty()) {
        end = times_.write(end, rows.times[row_]);
        *end++ = ',';
      }
    }
    const Column& column = *rows.columns[column_];
    const uint32_t cell = cells_[column_];
    const bool has_cell = cell < column.size() && column.rows[cell] == row_;
    cells_[column_] += has_cell ? 1 : 0;
    if (has_cell && column.types[cell] == ValueType::String) {
      const std::string_view text = column.value(cell).text;
      size = end - text_.data();
      text_.resize(std::max(text_.size(), room + json_string_bytes(text.size())));
      end = kCsv ? write_csv_text(&text_[size], text) : write_json_string(&text_[size], text);
    } else {
      end = has_cell ? write_value<kCsv>(end, column.types[cell], column.bits[cell]) : write_value<kCsv>(end, {}, 0);
    }
    const bool ends_row = ++column_ == cells_.size();
    *end++ = !ends_row ? ',' : kCsv ? '\n' : ']';
    size = end - text_.data();
    if (!ends_row) continue;
    column_ = 0;
    if (++row_ == rows.size || rows_begun_ == chunk_rows_) break;
  } while (size < kTextBytes);
  out.append(text_.data(), size);
}

void Envelope::open_csv_series(std::string& out) {
  if (!std::exchange(series_open_, true)) {
    out += row_start_.empty() ? "name,tags," : "\nname,tags,";
    for (const std::string& column : heading_->columns) append_csv_field(out, column);
    out.back() = '\n';
  }
  std::string tags;
  for (const Attribute& tag : heading_->tags) {
    if (!tag.value.empty()) append_line_tag(tags += tags.empty() ? "" : ",", tag);
  }
  row_start_.clear();
  append_csv_field(row_start_, heading_->name);
  append_csv_field(row_start_, tags);
}

void Envelope::end_statement(std::string& out, std::optional<std::string_view> error) {
  if (is_csv_) return;
  if (series_open_) out += "]}]";
  if (error) append_json_string(out += R"(,"error":)", *error);
  out += chunk_rows_ ? "}]}\n" : "}";
}

void Envelope::finish(std::string& out) const {
  if (!chunk_rows_ && !is_csv_) out += "]}\n";
}

void Envelope::open_result(std::string& out) const {
  out += chunk_rows_ || statement_ == 0 ? R"({"results":[)" : ",";
  out += R"({"statement_id":)" + std::to_string(statement_);
}

void Envelope::open_series(std::string& out) {
  if (series_open_ && chunk_rows_) {
    out += rows_begun_ == 0 ? "]}]" : R"(],"partial":true}])";
    out += ",\"partial\":true}]}\n";
    open_result(out);
    series_open_ = false;
  }
  out += series_open_ ? "]}," : R"(,"series":[)";
  series_open_ = true;
  rows_begun_ = 0;

  JsonWriter json(out);
  json.begin_object();
  if (!heading_->name.empty()) json.key("name").string(heading_->name);
  if (!heading_->tags.empty()) {
    json.key("tags").begin_object();
    for (const Attribute& tag : heading_->tags) json.key(tag.name).string(tag.value);
    json.end_object();
  }
  json.key("columns").begin_array();
  for (const std::string& column : heading_->columns) json.string(column);
  json.end_array().key("values").begin_array();
}

}  // namespace weft::influxql
