#include "query/influxql/envelope.hpp"

#include "query/output/json_writer.hpp"
#include "query/output/number_text.hpp"

namespace weft::influxql {

void Envelope::begin_statement(std::string& out, size_t id, const TimeStyle& times) {
  statement_ = id;
  times_ = TimeWriter(times);
  series_open_ = false;
  open_result(out);
}

void Envelope::begin_series(const SeriesHeading& heading) {
  heading_ = &heading;
  rows_ = 0;
}

void Envelope::add_row(std::string& out, const Row& row) {
  const bool opens = rows_ == 0 || rows_ == chunk_rows_;
  if (opens) open_series(out);
  ++rows_;

  size_t room = TimeWriter::kBytes + 4;
  for (const Value& value : row.values) room += kNumberBytes + json_string_bytes(value.text.size());
  if (room > row_text_.size()) row_text_.resize(room);
  char* end = row_text_.data();
  if (!opens) *end++ = ',';
  *end++ = '[';
  if (row.time) {
    end = times_.write(end, *row.time);
    *end++ = ',';
  }
  for (const Value& value : row.values) {
    if (value.is_null()) {
      end = std::copy_n("null", 4, end);
    } else {
      end = value.is_number() ? write_number(end, value.type, value.bits) : write_json_string(end, value.text);
    }
    *end++ = ',';
  }
  end[-1] = ']';
  out.append(row_text_.data(), end - row_text_.data());
}

void Envelope::end_statement(std::string& out, std::optional<std::string_view> error) {
  if (series_open_) out += "]}]";
  if (error) append_json_string(out += R"(,"error":)", *error);
  out += chunk_rows_ ? "}]}\n" : "}";
}

void Envelope::finish(std::string& out) const {
  if (!chunk_rows_) out += "]}\n";
}

void Envelope::open_result(std::string& out) const {
  out += chunk_rows_ || statement_ == 0 ? R"({"results":[)" : ",";
  out += R"({"statement_id":)" + std::to_string(statement_);
}

void Envelope::open_series(std::string& out) {
  if (series_open_ && chunk_rows_) {
    out += rows_ == 0 ? "]}]" : R"(],"partial":true}])";
    out += ",\"partial\":true}]}\n";
    open_result(out);
    series_open_ = false;
  }
  out += series_open_ ? "]}," : R"(,"series":[)";
  series_open_ = true;
  rows_ = 0;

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
