#include "tools/weft/uploader.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include <simdjson.h>

#include "ingest/text/text.hpp"
#include "store/model/limits.hpp"
#include "store/model/line_escapes.hpp"
#include "store/model/time_grammar.hpp"
#include "tools/weft/answers.hpp"
#include "tools/weft/line_writer.hpp"

namespace weft {
namespace {

constexpr size_t kPartBytes = 4 * kMiB;
constexpr Duration kUsualPatience = 10 * kMinute;

void add(Report& sum, Report&& part) {
  sum.accepted += part.accepted;
  sum.rejected += part.rejected;
  std::ranges::move(part.refusals, std::back_inserter(sum.refusals));
}

}  // namespace

std::optional<Duration> patience_in(const Parameters& arguments) {
  const auto given = arguments.one("retry_for");
  return given ? std::optional(parse_duration(*given)) : std::nullopt;
}

Uploader::Part Uploader::Part::separated() const {
  Part result{space};
  for (size_t start = 0; result.rows.size() < rows.size();) {
    const std::span<const Row> rest = std::span(rows).subspan(result.rows.size());
    const auto last = std::ranges::find_if(rest, [&](const Row& row) { return body[row.end - 1] == '\n'; });
    const std::string_view line = text().substr(start, last->end - start);
    const std::string_view series = line.substr(0, find_unescaped(line, ' ') + 1);
    const std::string_view time = line.substr(line.rfind(' '));
    size_t first = start + series.size();
    for (const Row& row : std::span(rest.begin(), last + 1)) {
      const size_t end = std::min<size_t>(row.end, last->end - time.size());
      for (const std::string_view piece : {series, text().substr(first, end - first), time}) {
        result.body.insert(result.body.end(), piece.begin(), piece.end());
      }
      result.rows.push_back({static_cast<uint32_t>(result.body.size()), row.line});
      first = end + 1;
    }
    start = last->end;
  }
  return result;
}

void Uploader::send(const std::string& space, const Batch& batch) {
  if (space != filling_.space) start_filled_part();
  const auto is_full = [&] { return filling_.body.size() + filling_.spared_bytes >= kPartBytes; };
  LineWriter writer(batch);
  for (const Batch::Row& row : batch.rows()) {
    if (filling_.rows.empty()) filling_.space = space;
    // After one refusal more are likely, and each would have its request sent twice.
    const bool shares =
        report_.rejected == 0 && &row != &batch.rows().back() && !is_full() && writer.can_share_line(row, (&row)[1]);
    writer.append(row, shares, filling_.body);
    filling_.rows.push_back({static_cast<uint32_t>(filling_.body.size()), row.line});
    if (shares) {
      filling_.spared_bytes += writer.frame_bytes(row);
    } else if (is_full()) {
      start_filled_part();
    }
  }
}

void Uploader::finish() {
  start_filled_part();
  wait();
}

std::string Uploader::call(const HttpCall& call) {
  finish();
  HttpReply reply = send_patiently(call);
  if (!reply.ok()) throw error_in(reply);
  return std::move(reply.body);
}

std::set<std::string> Uploader::tables_with_readings(const std::string& space) {
  finish();
  const HttpReply reply = send_patiently({"GET", "/v1/tables", Parameters({{"namespace", space}})});
  if (reply.status == 404) return {};
  if (!reply.ok()) throw error_in(reply);
  simdjson::dom::parser parser;
  const simdjson::dom::array listed = parser.parse(reply.body)["tables"];
  std::set<std::string> tables;
  for (const auto table : listed) {
    if (static_cast<uint64_t>(table["sensors"]) > 0) tables.emplace(std::string_view(table["name"]));
  }
  return tables;
}

Report Uploader::take_report() {
  Report report = report_;
  report_.refusals.clear();
  return report;
}

void Uploader::wait() {
  if (request_.valid()) add(report_, request_.get());
}

void Uploader::start_filled_part() {
  if (filling_.rows.empty()) return;
  wait();
  std::swap(filling_, sending_);
  filling_.body.clear();
  filling_.rows.clear();
  filling_.spared_bytes = 0;
  request_ = std::async(std::launch::async, [this] {
    Report report;
    post(0, sending_.rows, report);
    return report;
  });
}

void Uploader::post(size_t start, std::span<const Row> rows, Report& report) {
  const std::string_view body = sending_.text();
  const Parameters parameters({{"namespace", sending_.space}, {"format", "line"}, {"precision", "ns"}});
  const HttpReply reply =
      send_patiently({"POST", "/v1/readings", parameters, body.substr(start, rows.back().end - start)});
  if (reply.ok()) {
    report.accepted += rows.size();
  } else if (sending_.spared_bytes > 0) {
    sending_ = sending_.separated();
    post(0, sending_.rows, report);
  } else if (reply.status == 413 && rows.size() > 1) {
    const size_t half = rows.size() / 2;
    post(start, rows.first(half), report);
    post(rows[half - 1].end, rows.subspan(half), report);
  } else if (auto partial = partial_write_in(reply)) {
    std::ranges::sort(partial->refusals, {}, &Refusal::line);
    uint64_t lines_before = 0;
    for (Refusal& refusal : partial->refusals) {
      for (; rows.size() > 1 && lines_before + 1 < refusal.line; rows = rows.subspan(1)) {
        lines_before += count_line_feeds(body.substr(start, rows[0].end - start));
        start = rows[0].end;
      }
      refusal.line = rows[0].line;
    }
    add(report, *std::move(partial));
  } else {
    throw error_in(reply);
  }
}

HttpReply Uploader::send_patiently(const HttpCall& call) {
  using std::chrono::steady_clock;
  const auto start = steady_clock::now();
  for (bool told = false;; told = true) {
    unsigned pause_seconds = 1;
    try {
      HttpReply reply = client_.send(call);
      patience_ = patience_.value_or(kUsualPatience);
      if (reply.status < 502 || reply.status > 504) return reply;
      pause_seconds = std::clamp(reply.retry_after_seconds, 1U, 30U);
      throw error_in(reply);
    } catch (const Error& error) {
      const bool is_patient = steady_clock::now() - start < std::chrono::nanoseconds(patience_.value_or(0));
      if (error.fault() != Fault::Unavailable || !is_patient) throw;
      if (!told) tell(fmt::format("weft: retrying: {}", error.what()));
    }
    std::this_thread::sleep_for(std::chrono::seconds(pause_seconds));
  }
}

}  // namespace weft
