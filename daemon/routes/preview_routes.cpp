#include <algorithm>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "daemon/routes/route_table.hpp"
#include "daemon/upload/check_memory.hpp"
#include "daemon/upload/lent_batch.hpp"
#include "daemon/upload/write_outcome.hpp"
#include "ingest/binary_files.hpp"
#include "ingest/first_rows.hpp"
#include "ingest/reader.hpp"
#include "store/catalog/layout_rules.hpp"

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

/// Writes rows of `batch` as GET /v1/readings would give them, but in the body's order.
void write_sample(const Batch& batch, std::span<const Batch::Row> shown, JsonWriter& json) {
  const auto [rows, columns, cells] = FirstRows(batch, shown, kShownColumns);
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

/// Holds a batch to the token and to its tables' settings, as a write would. Returns the first rows that pass.
std::vector<Batch::Row> check_rows(const Request& request, const Batch& batch, Report& refused) {
  request.store.require_writable(batch);
  std::vector<TableSettings> settings;
  for (const TableName& table : batch.tables()) settings.push_back(request.store.settings_for_write(table));
  std::vector<std::optional<LayoutRules>> layouts(batch.layouts().size());
  std::vector<Batch::Row> passed;
  const Time now = system_time();
  for (const Batch::Row& row : batch.rows()) {
    const uint32_t slot = batch.sensors()[row.sensor].table;
    const TableName& table = batch.tables()[slot];
    std::optional<LayoutRules>& known = layouts[row.layout];
    const LayoutRules& rules =
        known ? *known : known.emplace(batch, batch.layouts()[row.layout], table, settings[slot], now, now);
    if (!rules.times.contains(row.time)) {
      refused.refuse(row.line, [&] { return time_refusal(row.time, rules.times, table, settings[slot], now); });
    } else if (rules.refusal) {
      refused.refuse(row.line, [&] { return rules.refusal.value_or(""); });
    } else if (passed.size() < kShownRows) {
      passed.push_back(row);
    }
  }
  return passed;
}

/// Gives `take` each batch of the body, for as long as it returns true.
template <typename Take>
void read_batches(const Request& request, const WriteOptions& options, Report& report, const Take& take) {
  CheckMemory memory(request.services.budget, request.body.view().size());
  Reader reader(options, request.body, report, true, memory);
  Batch batch;
  for (bool more = true; more; batch.clear()) {
    if (request.stop.stop_requested()) fail(Fault::Unavailable, "the preview was stopped; retry");
    more = reader.read(batch, batch_bytes(request.services.budget));
    if (!batch.rows().empty() && !take(batch)) return;
  }
}

/// Whether the body's first reading, at `time`, has no zone: it then moves when the default zone does.
bool assumes_utc(const Request& request, WriteOptions options, Time time) {
  if (options.zone_is_given) return false;
  options.zone = cctz::fixed_time_zone(std::chrono::hours(-1));
  options.duplicates = DuplicatePolicy::Last;  // Spares a pass.
  bool moved = false;
  Report ignored;
  read_batches(request, options, ignored, [&](const Batch& batch) {
    moved = batch.rows()[0].time == shifted(time, kHour);
    return false;
  });
  return moved;
}

Response preview(const Request& request) {
  WriteOptions options = write_options(request.parameters, request.services.settings, request.head.content_type);
  if (!options.format) options.format = columnar_format_of(request.body.view());
  request.grant.require_namespace(options.table.space);
  return json_response([&](JsonWriter& json) {
    WriteOutcome outcome;
    std::optional<Time> first_time;
    bool has_sample = false;
    read_batches(request, options, outcome.report(), [&](const Batch& batch) {
      if (!first_time) first_time = batch.rows()[0].time;
      const std::vector<Batch::Row> passed = check_rows(request, batch, outcome.refused_by_store());
      if (!has_sample && !passed.empty()) write_sample(batch, passed, json);
      has_sample |= !passed.empty();
      return true;
    });
    if (!has_sample) write_sample(Batch(), {}, json);
    write_report(outcome.joined_report(), json);
    json.key("overwritten").number(outcome.report().overwritten_cells);
    json.key("assumed_utc").boolean(first_time && assumes_utc(request, options, *first_time));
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
