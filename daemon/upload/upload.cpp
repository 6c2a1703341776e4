#include "daemon/upload/upload.hpp"

#include "daemon/upload/check_memory.hpp"
#include "daemon/upload/lent_batch.hpp"
#include "daemon/upload/shared_upload.hpp"
#include "daemon/upload/write_outcome.hpp"
#include "ingest/reader.hpp"

namespace weft {
namespace {

/// Stores a body a batch at a time, so that the thread's other connections wait for no more than one.
class Upload final : public Deferred {
 public:
  Upload(const Request& request, WriteOptions&& options, PartialWrite partial)
      : request_(request),
        options_(std::move(options)),
        check_memory_(request.services.budget, request.body.view().size()),
        reader_(options_, request.body, outcome_.report(), true, check_memory_),
        batch_(request.services.budget) {
    if (partial == PartialWrite::Refused) trial_.emplace(options_, request.body, trial_report_);
  }

  std::optional<Response> resume() override {
    if (trial_) {
      go_on_with_trial();
      request_.wake();
      return std::nullopt;
    }
    if (!batch_->rows().empty()) collect();
    batch_.clear();
    if (more_) more_ = reader_.read(*batch_, batch_bytes(request_.services.budget));
    if (!batch_->rows().empty()) {
      request_.store.write(*batch_, [this](WriteResult result) {
        result_ = std::move(result);
        request_.wake();
      });
    } else if (more_) {
      request_.wake();
    } else {
      return outcome_.answer(request_);
    }
    return std::nullopt;
  }

 private:
  void go_on_with_trial() {
    if (!trial_->read(*batch_, batch_bytes(request_.services.budget))) trial_.reset();
    batch_.clear();
    if (trial_report_.rejected == 0) return;
    request_.services.activity.reject(Input::Http, request_.peer.text(), trial_report_);
    const Refusal& first = trial_report_.refusals.front();
    fail(Fault::Invalid, "nothing was stored, as accept_partial=false asks; line {}: {}", first.line, first.reason);
  }

  void collect() {
    if (result_.failure) throw Error(*result_.failure);
    announce_stored(request_.services, Input::Http, *batch_, result_.refused);
    for (const RefusedRow& refused : result_.refused) outcome_.add_refusal(*batch_, refused);
  }

  const Request& request_;
  WriteOptions options_;
  WriteOutcome outcome_;
  CheckMemory check_memory_;
  Reader reader_;
  Report trial_report_;
  std::optional<Reader> trial_;  ///< Goes through the whole body first, and stores nothing.
  LentBatch batch_;
  WriteResult result_;
  bool more_ = true;
};

}  // namespace

Response upload(const Request& request, WriteOptions&& options, PartialWrite partial) {
  // Said before parsing, so that it holds for a body with no good reading too.
  request.grant.require_namespace(options.table.space);
  if (partial == PartialWrite::Accepted && may_share_batch(request)) {
    return {.deferred = shared_upload(request, std::move(options))};
  }
  return {.deferred = std::make_unique<Upload>(request, std::move(options), partial)};
}

}  // namespace weft
