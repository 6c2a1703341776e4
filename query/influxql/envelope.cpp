#include "query/influxql/envelope.hpp"

#include <algorithm>
#include <utility>

#include "query/output/json_writer.hpp"
#include "query/output/number_text.hpp"

namespace weft::influxql {
namespace {

/// Rows are gathered up to this size, as appending each on its own costs more than writing it.
constexpr size_t kTextBytes = 8192;

}  // namespace

void Envelope::begin_statement(std::string& out, size_t id, const TimeStyle& times) {
  statement_ = id;
  times_ = TimeWriter(times);
  series_open_ = false;
  text_size_ = 0;
  unwritten_ = {};
  open_result(out);
}

void Envelope::begin_series(const SeriesHeading& heading) {
  heading_ = &heading;
  rows_ = 0;
}

bool Envelope::add_rows(std::string& out, Results& results, size_t enough) {
  while (true) {
    if (unwritten_.empty()) {
      const Row* row = results.next_row();
      if (row == nullptr) break;
      if (rows_ == 0 || rows_ == chunk_rows_) {
        hand_over(out);
        open_series(out);
      }
      begin_row(*row);
    }
    write_values();
    if (text_size_ < kTextBytes) continue;
    hand_over(out);
    if (out.size() >= enough) return false;
  }
  hand_over(out);
  return true;
}

inline char* Envelope::room_for(size_t bytes) {
  if (text_size_ + bytes > text_.size()) text_.resize(text_size_ + bytes + kTextBytes);
  return text_.data() + text_size_;
}

inline void Envelope::begin_row(const Row& row) {
  char* end = room_for(TimeWriter::kBytes + 4);
  if (rows_++ != 0) *end++ = ',';
  *end++ = '[';
  if (row.time) {
    end = times_.write(end, *row.time);
    *end++ = ',';
  }
  text_size_ = end - text_.data();
  unwritten_ = row.values;
}

inline void Envelope::write_values() {
  size_t count = 0;
  size_t room = 0;
  for (; count < unwritten_.size() && room < kTextBytes; ++count) {
    room += kNumberBytes + json_string_bytes(unwritten_[count].text.size());
  }
  char* end = room_for(room);
  for (const Value& value : unwritten_.first(count)) {
    if (value.is_null()) {
      end = std::copy_n("null", 4, end);
    } else {
      end = value.is_number() ? write_number(end, value.type, value.bits) : write_json_string(end, value.text);
    }
    *end++ = ',';
  }
  unwritten_ = unwritten_.subspan(count);
  if (unwritten_.empty()) end[-1] = ']';
  text_size_ = end - text_.data();
}

void Envelope::hand_over(std::string& out) { out.append(text_.data(), std::exchange(text_size_, 0)); }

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
