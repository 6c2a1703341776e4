#include "daemon/routes/upload.hpp"

#include <algorithm>

#include "daemon/routes/responses.hpp"
#include "ingest/reader.hpp"

namespace weft {
namespace {

/// A batch that goes back to its thread's stock, with the memory that it has grown into.
class LentBatch {
 public:
  explicit LentBatch(size_t most_stock_bytes) : most_stock_bytes_(most_stock_bytes) {
    if (stock.empty()) {
      spare_ = std::make_unique<Spare>();
      return;
    }
    spare_ = std::move(stock.back());
    stock.pop_back();
    stock_bytes -= spare_->bytes;
  }
  ~LentBatch() {
    clear();
    if (stock_bytes + spare_->bytes > most_stock_bytes_) return;
    stock_bytes += spare_->bytes;
    stock.push_back(std::move(spare_));
  }

  Batch& operator*() { return spare_->batch; }
  Batch* operator->() { return &spare_->batch; }
  void clear() {
    spare_->bytes = std::max(spare_->bytes, sizeof(Spare) + spare_->batch.size_bytes());
    spare_->batch.clear();
  }

 private:
  struct Spare {
    Batch batch;
    size_t bytes = 0;  ///< The most that it has held.
  };
  static inline thread_local std::vector<std::unique_ptr<Spare>> stock;
  static inline thread_local size_t stock_bytes = 0;

  size_t most_stock_bytes_;
  std::unique_ptr<Spare> spare_;
};

class Upload final : public Deferred {
 public:
  Upload(const Request& request, WriteOptions options)
      : request_(request),
        options_(std::move(options)),
        reader_(options_, request.body, report_),
        batch_(batch_bytes(request.services.budget) * 2) {}

  std::optional<Response> resume() override {
    if (!batch_->rows().empty()) collect();
    if (!more_) return answer();
    more_ = reader_.read(*batch_, batch_bytes(request_.services.budget));
    if (!batch_->rows().empty()) {
      request_.store.write(*batch_, [this](WriteResult result) {
        result_ = std::move(result);
        request_.wake();
      });
    } else if (more_) {
      batch_.clear();
      request_.wake();
    } else {
      return answer();
    }
    return std::nullopt;
  }

 private:
  void collect() {
    if (result_.failure) throw Error(*result_.failure);
    announce_stored(request_.services, Input::Http, *batch_, result_.refused);
    for (const RefusedRow& refused : result_.refused) {
      refused_by_store_.refuse(batch_->rows()[refused.row].line, [&] { return *refused.reason; });
    }
    batch_.clear();
  }

  Response answer() {
    Activity& activity = request_.services.activity;
    activity.of(Input::Http).received_bytes += request_.body.view().size();
    if (report_.skipped_cells != 0) activity.of(Input::Http).skipped_cells += report_.skipped_cells;
    Response response = report_.rejected + refused_by_store_.rejected == 0 ? no_content() : partial_write();
    if (report_.overwritten_cells != 0) {
      response.headers += fmt::format("Weft-Overwritten: {}\r\n", report_.overwritten_cells);
    }
    return response;
  }

  Response partial_write() {
    std::vector<Refusal>& refusals = report_.refusals;
    std::ranges::move(refused_by_store_.refusals, std::back_inserter(refusals));
    std::ranges::stable_sort(refusals, {}, &Refusal::line);
    refusals.resize(std::min(refusals.size(), Report::kMaxRefusals));
    report_.accepted -= refused_by_store_.rejected;
    report_.rejected += refused_by_store_.rejected;
    request_.services.activity.reject(Input::Http, request_.peer.text(), report_);

    const std::string message =
        fmt::format("partial write: {} of {} readings refused; line {}: {}", report_.rejected,
                    report_.accepted + report_.rejected, refusals.front().line, refusals.front().reason);
    return error_response(&request_.route, 400, message, [&](JsonWriter& json) { write_report(report_, json); });
  }

  const Request& request_;
  WriteOptions options_;
  Report report_;
  Report refused_by_store_;
  Reader reader_;
  LentBatch batch_;
  WriteResult result_;
  bool more_ = true;
};

}  // namespace

size_t batch_bytes(const MemoryBudget& budget) { return std::min(budget.requests.capacity_bytes() / 16, 2 * kMiB); }

void write_report(const Report& report, JsonWriter& json) {
  json.key("accepted").number(report.accepted).key("rejected").number(report.rejected);
  json.key("errors").begin_array();
  for (const Refusal& refusal : report.refusals) {
    json.begin_object().key("line").number(refusal.line).key("reason").string(refusal.reason).end_object();
  }
  json.end_array();
}

Response upload(const Request& request, WriteOptions options) {
  // Said before parsing, so that it holds for a body with no good reading too.
  request.grant.require_namespace(options.table.space);
  return {.deferred = std::make_unique<Upload>(request, std::move(options))};
}

}  // namespace weft
