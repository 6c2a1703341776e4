#include "daemon/upload/write_outcome.hpp"

#include <algorithm>

namespace weft {

void write_report(const Report& report, JsonWriter& json) {
  json.key("accepted").number(report.accepted).key("rejected").number(report.rejected);
  json.key("errors").begin_array();
  for (const Refusal& refusal : report.refusals) {
    json.begin_object().key("line").number(refusal.line).key("reason").string(refusal.reason).end_object();
  }
  json.end_array();
}

void WriteOutcome::add_refusal(const Batch& batch, const RefusedRow& refused) {
  const Batch::Row& row = batch.rows()[refused.row];
  refused_by_store_.refuse(row.line, [&] { return *refused.reason; }, batch.name_text(batch.sensors()[row.sensor]));
}

Response WriteOutcome::answer(const Request& request) {
  Activity& activity = request.services.activity;
  activity.of(Input::Http).received_bytes += request.body.view().size();
  if (report_.skipped_cells != 0) activity.of(Input::Http).skipped_cells += report_.skipped_cells;
  Response response = report_.rejected + refused_by_store_.rejected == 0 ? no_content() : partial_write(request);
  if (report_.overwritten_cells != 0) {
    response.headers += fmt::format("Weft-Overwritten: {}\r\n", report_.overwritten_cells);
  }
  return response;
}

const Report& WriteOutcome::joined_report() {
  std::vector<Refusal>& refusals = report_.refusals;
  std::ranges::move(refused_by_store_.refusals, std::back_inserter(refusals));
  std::ranges::stable_sort(refusals, {}, &Refusal::line);
  refusals.resize(std::min(refusals.size(), Report::kMaxRefusals));
  report_.accepted -= refused_by_store_.rejected;
  report_.rejected += refused_by_store_.rejected;
  return report_;
}

Response WriteOutcome::partial_write(const Request& request) {
  const std::vector<Refusal>& refusals = joined_report().refusals;
  request.services.activity.reject(Input::Http, request.peer.text(), report_, request.grant.token_name());

  const std::string message =
      fmt::format("partial write: {} of {} readings refused; line {}: {}", report_.rejected,
                  report_.accepted + report_.rejected, refusals.front().line, refusals.front().reason);
  return error_response(&request.route, 400, message, [&](JsonWriter& json) { write_report(report_, json); });
}

}  // namespace weft
