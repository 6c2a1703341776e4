#include <algorithm>
#include <charconv>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "daemon/access/confined_store.hpp"
#include "daemon/forward/destination.hpp"
#include "daemon/forward/forwarding.hpp"
#include "daemon/forward/frame.hpp"
#include "daemon/forward/labels_message.hpp"
#include "daemon/forward/readings_message.hpp"
#include "daemon/routes/catalog_json.hpp"
#include "daemon/routes/route_table.hpp"
#include "daemon/upload/write_outcome.hpp"

namespace weft::forward {
namespace {

constexpr size_t kMostHops = 32;
constexpr size_t kMostUnpackedBytes = 256 * kMiB;
constexpr size_t kMostLabelsBytes = 256 * kKiB;
constexpr size_t kMemoryPerLabelsByte = 40;

uint64_t parse_number(std::string_view name, std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) fail(Fault::Invalid, "{} must be a whole number", name);
  return number;
}

/// Where a message comes from and goes to, as its parameters say.
class Envelope {
 public:
  explicit Envelope(const Request& request)
      : request_(request),
        forwarding_(*request.services.forwarding),
        via_(read_via(request.parameters)),
        recorded_(forwarding_.store_for(via_)),
        store_(*recorded_, request.grant) {
    if (const auto space = request.parameters.one("namespace")) {
      space_ = checked_name("namespace", *space, request.services.settings.limits);
      request.grant.require_namespace(space_);
    }
  }

  [[nodiscard]] const std::string& space() const { return space_; }
  [[nodiscard]] Store& store() { return store_; }

  /// So that one sensor out of the token's reach does not fail the whole message. Throws Fault::Forbidden.
  void check_sensor(const TableName& table, std::string_view sensor) {
    request_.grant.require_id(sensor);
    if (request_.grant.is_tenant()) request_.grant.require_tags(sensor, recorded_->attributes_of(table, sensor));
  }

  /// Calls `read` with the message's content, unless that has been here before.
  void open(size_t most_bytes, const std::function<void(std::string_view)>& read) const {
    if (std::ranges::count(via_, forwarding_.daemon()) > 0) return;
    try {
      const std::string content = content_of_frame(request_.body.view(), most_bytes);
      if (!content.empty() && space_.empty()) fail(Fault::Invalid, "give a namespace");
      read(content);
    } catch (const Error& error) {
      if (error.fault() != Fault::Corrupt) throw;
      fail(Fault::Invalid, "this is not what a daemon forwards ({}); readings go to /v1/readings", error.what());
    }
  }

  /// Lists the refusals in /v1/rejects too.
  [[nodiscard]] Response receipt(const Report& report) const {
    if (report.rejected > 0)
      request_.services.activity.reject(Input::Http, request_.peer.text(), report, request_.grant.token_name());
    return json_response([&](JsonWriter& json) {
      write_report(report, json.key("daemon").value(Value::of_uint(forwarding_.daemon())));
    });
  }

 private:
  static Via read_via(const Parameters& parameters) {
    Via via;
    for (const std::string& daemon : parameters.all("daemon")) via.push_back(parse_number("daemon", daemon));
    if (via.size() > kMostHops) fail(Fault::Invalid, "it has been forwarded more than {} times", kMostHops);
    return via;
  }

  const Request& request_;
  Forwarding& forwarding_;
  Via via_;
  std::string space_;
  std::shared_ptr<Store> recorded_;
  ConfinedStore store_;
};

/// Unpacks a message off the network thread, and stores it as one batch.
class ForwardedReadings final : public Deferred {
 public:
  explicit ForwardedReadings(const Request& request)
      : request_(request),
        envelope_(request),
        stream_(parse_number("stream", request.parameters.one("stream").value_or(""))),
        sequence_(parse_number("sequence", request.parameters.one("sequence").value_or(""))),
        memory_(request.services.parsing, request.wake) {}

  std::optional<Response> resume() override {
    if (failure_) std::rethrow_exception(failure_);
    if (step_ == Step::Unpacked && !batch_.rows().empty()) return write();
    if (step_ == Step::Unpacked || step_ == Step::Writing) return answer();
    step_ = step_ == Step::HeldBack ? Step::Waiting : Step::Unpacking;
    return std::nullopt;
  }

  [[nodiscard]] bool has_long_step() const override { return step_ == Step::Unpacking; }

  void take_long_step() noexcept override {
    try {
      step_ = memory_.may_parse() ? Step::Unpacked : Step::HeldBack;
      if (step_ == Step::HeldBack) return;
      const size_t most_bytes = std::min(kMostUnpackedBytes, request_.services.budget.total_bytes / 16);
      const ReadingRules rules{envelope_.space(), request_.services.settings.limits, most_bytes,
                               std::bind_front(&Envelope::check_sensor, &envelope_)};
      envelope_.open(most_bytes, [&](std::string_view content) { read_readings(content, rules, batch_, report_); });
      if (request_.grant.is_tenant()) batch_.clear_units();  // Other tenants would see them.
      memory_.resize(batch_.size_bytes());
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

 private:
  enum class Step { Waiting, Unpacking, HeldBack, Unpacked, Writing };

  std::optional<Response> write() {
    step_ = Step::Writing;
    const auto overtaken_by = request_.services.forwarding->stream_order().in_order(stream_, sequence_, [this] {
      envelope_.store().write(batch_, [this](WriteResult result) {
        result_ = std::move(result);
        request_.wake();
      });
    });
    if (!overtaken_by) return std::nullopt;
    return error_response(&request_.route, 409, "a later message of this stream has come first",
                          [&](JsonWriter& json) { json.key("last_sequence").value(Value::of_uint(*overtaken_by)); });
  }

  Response answer() {
    if (result_.failure) throw Error(*result_.failure);
    request_.services.activity.of(Input::Http).received_bytes += request_.body.view().size();
    announce_stored(request_.services, Input::Http, batch_, result_.refused);
    for (const RefusedRow& refused : result_.refused) {
      const Batch::Row& row = batch_.rows()[refused.row];
      const std::string& table = batch_.tables()[batch_.sensors()[row.sensor].table].table;
      const std::string_view sensor = batch_.name_text(batch_.sensors()[row.sensor]);
      report_.refuse(0, [&] { return describe_refusal(table, sensor, row.time, *refused.reason); }, sensor);
    }
    report_.accepted -= result_.refused.size();
    return envelope_.receipt(report_);
  }

  const Request& request_;
  Envelope envelope_;
  uint64_t stream_;
  uint64_t sequence_;
  ParsingMemory::Holder memory_;
  Step step_ = Step::Waiting;
  Batch batch_;
  Report report_;
  WriteResult result_;
  std::exception_ptr failure_;
};

Response receive_readings(const Request& request) { return {.deferred = std::make_unique<ForwardedReadings>(request)}; }

/// Stores the labels of one message, with one change for each run of attributes of one table.
class LabelsWriter {
 public:
  LabelsWriter(const Request& request, Envelope& envelope) : request_(request), envelope_(envelope) {}

  void add(Labels labels) {
    if (labels.table != table_.table || labels.kind != Labels::Kind::Attributes) store_edits();
    table_ = {envelope_.space(), labels.table};
    if (labels.kind != Labels::Kind::Attributes) return attempt("units", [&] { store_units(labels); });
    attempt("attributes of sensor " + in_quotes(labels.sensor), [&] {
      envelope_.check_sensor(table_, labels.sensor);
      for (const AttributeChange& change : labels.changes) {
        request_.grant.require_attribute(checked_name("attribute", change.name, limits()));
        if (change.value) checked_name("attribute value", *change.value, limits());
      }
      edits_.push_back({{std::move(labels.sensor)}, std::move(labels.changes)});
    });
  }

  const Report& finish() {
    store_edits();
    return report_;
  }

 private:
  [[nodiscard]] const Limits& limits() const { return request_.services.settings.limits; }

  void attempt(const std::string& what, const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      if (error.fault() == Fault::Unavailable) throw;
      // The table's readings were refused, which was reported, or have been deleted here.
      if (error.fault() == Fault::NotFound) return;
      report_.refuse(
          0, [&] { return fmt::format("the {} of table {}: {}", what, in_quotes(table_.table), error.what()); });
    }
  }

  void store_edits() {
    if (edits_.empty()) return;
    attempt("attributes", [this] {
      envelope_.store().edit_attributes(table_, [this](const TableView& view) {
        std::erase_if(edits_, [&](const AttributeEdit& edit) { return view.sensors({.ids = edit.sensors}).empty(); });
        return edits_;
      });
      report_.accepted += edits_.size();
    });
    edits_.clear();
  }

  /// To replace a unit is to change a setting, which not every token may.
  void store_units(const Labels& labels) {
    const Grant& grant = request_.grant;
    const bool replaces =
        labels.kind == Labels::Kind::SetUnits && grant.has(Scope::Admin) && grant.reaches_every_sensor();
    Units units;
    for (const auto& [column, unit] : labels.changes) {
      if (const auto problem = name_problem(unit.value_or(""), kMostUnitBytes))
        fail(Fault::Invalid, "a unit {}", *problem);
      units[canonical_column(checked_name("column", column, limits()))] = unit.value_or("");
    }
    envelope_.store().set_units(table_, units, replaces ? UnitSource::Setting : UnitSource::Sender);
    ++report_.accepted;
  }

  const Request& request_;
  Envelope& envelope_;
  TableName table_;
  std::vector<AttributeEdit> edits_;
  Report report_;
};

Response receive_labels(const Request& request) {
  Envelope envelope(request);
  LabelsWriter writer(request, envelope);
  envelope.open(kMostLabelsBytes, [&](std::string_view content) {
    reserve(request, kMemoryPerLabelsByte * content.size());
    for (ByteReader in(content); !in.at_end();) writer.add(read_labels(in));
  });
  return envelope.receipt(writer.finish());
}

}  // namespace
}  // namespace weft::forward

namespace weft {

void add_forward_routes(std::vector<Route>& table) {
  const std::vector<std::string_view> envelope{"namespace", "daemon", "stream", "sequence"};
  table.push_back({.method = "POST",
                   .path = forward::kForwardReadingsPath,
                   .need = Need::Write,
                   .lane = Lane::Network,
                   .handle = forward::receive_readings,
                   .parameters = envelope,
                   .takes_readings = true});
  table.push_back(
      taking_body({"POST", forward::kForwardLabelsPath, Need::Write, Lane::Change, forward::receive_labels, envelope}));
}

}  // namespace weft
