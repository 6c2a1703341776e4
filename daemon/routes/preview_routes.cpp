#include "daemon/routes/route_table.hpp"
#include "daemon/upload/check_memory.hpp"
#include "daemon/upload/lent_batch.hpp"
#include "daemon/upload/write_outcome.hpp"
#include "ingest/binary_files.hpp"
#include "ingest/first_rows.hpp"
#include "ingest/reader.hpp"

namespace weft {
namespace {

constexpr size_t kShownRows = 20;
constexpr size_t kShownColumns = 200;
constexpr size_t kShownTextBytes = 200;

/// Cut between characters, so that the answer stays small whatever the body holds.
Value shortened(Value value) {
  if (value.type != ValueType::String || value.text.size() <= kShownTextBytes) return value;
  size_t size = kShownTextBytes;
  while ((static_cast<unsigned char>(value.text[size]) & 0xC0U) == 0x80U) --size;
  value.text = value.text.substr(0, size);
  return value;
}

/// Writes the first rows of `batch` as GET /v1/readings would give them, but in the body's order.
void write_sample(const Batch& batch, JsonWriter& json) {
  const auto [rows, columns, cells] = FirstRows(batch, kShownRows, kShownColumns);
  json.key("table");
  rows.empty() ? json.null() : json.string(batch.tables()[batch.sensors()[rows[0].sensor].table].table);
  json.key("columns").begin_array().string("time").string("sensor");
  for (const std::string_view column : columns) json.string(column);
  json.end_array().key("rows").begin_array();
  TimeWriter times;
  for (size_t row = 0; row < rows.size(); ++row) {
    json.begin_array().time(rows[row].time, times).string(batch.name_text(batch.sensors()[rows[row].sensor]));
    for (const Value& value : cells[row]) json.value(shortened(value));
    json.end_array();
  }
  json.end_array();
}

Response preview(const Request& request) {
  WriteOptions options = write_options(request.parameters, request.services.settings, request.head.content_type);
  if (!options.format) options.format = columnar_format_of(request.body.view());
  request.grant.require_namespace(options.table.space);
  const size_t most_bytes = batch_bytes(request.services.budget);
  Report report;
  CheckMemory memory(request.services.budget, request.body.view().size());
  Reader reader(options, request.body, report, true, memory);
  Batch batch;
  bool more = true;
  const auto read_next = [&] {
    if (request.stop.stop_requested()) fail(Fault::Unavailable, "the preview was stopped; retry");
    batch.clear();
    more = reader.read(batch, most_bytes);
  };
  return json_response([&](JsonWriter& json) {
    while (more && batch.rows().empty()) read_next();
    write_sample(batch, json);
    while (more) read_next();
    write_report(report, json);
    json.key("overwritten").number(report.overwritten_cells);
  });
}

}  // namespace

void add_preview_routes(std::vector<Route>& table) {
  table.push_back({.method = "POST",
                   .path = "/v1/preview",
                   .need = Need::Write,
                   .lane = Lane::Parse,
                   .handle = preview,
                   .takes_readings = true,
                   .is_dry_run = true});
}

}  // namespace weft
