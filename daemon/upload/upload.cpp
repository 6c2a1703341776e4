#include "daemon/upload/upload.hpp"

#include "daemon/upload/check_memory.hpp"
#include "daemon/upload/lent_batch.hpp"
#include "daemon/upload/shared_upload.hpp"
#include "daemon/upload/write_outcome.hpp"
#include "ingest/binary_files.hpp"
#include "ingest/reader.hpp"

namespace weft {
namespace {

constexpr size_t kMostQuicklyScannedBytes = 128 * kKiB;
constexpr size_t kMostQuicklySortedBytes = 8 * kMiB;

/// Whether one step of parsing could keep a network thread's other connections waiting.
bool has_long_steps(const WriteOptions& options, size_t body_bytes) {
  if (is_columnar(options.format)) return true;  // However small, it may unpack to millions of rows.
  // These go through the whole body before its first reading. Others may sort what they saw after the last.
  const bool looks_ahead = options.format == InputFormat::Csv || !options.charset.empty() || !options.records.empty() ||
                           options.duplicates.has_value();
  if (looks_ahead) return body_bytes > kMostQuicklyScannedBytes;
  return options.format != InputFormat::Line && body_bytes > kMostQuicklySortedBytes;
}

/// Stores a body a batch at a time, so that the thread's other connections wait for no more than one.
class Upload final : public Deferred {
 public:
  Upload(const Request& request, WriteOptions&& options, PartialWrite partial)
      : request_(request),
        options_(std::move(options)),
        has_long_steps_(has_long_steps(options_, request.body.view().size())),
        memory_(request.services.parsing, request.wake),
        check_memory_(request.services.budget, request.body.view().size()),
        on_trial_(partial == PartialWrite::Refused) {
    start_reading();
  }

  std::optional<Response> resume() override {
    if (step_ == Step::Writing) take_write_result();
    if (step_ == Step::Writing || step_ == Step::Waiting) {
      if (!reader_) return outcome_.answer(request_);
      if (!batch_) batch_.emplace(request_.services.budget);
      batch_->clear();
      count_memory();
      step_ = Step::Parsing;
      if (has_long_steps_) return std::nullopt;
      take_long_step();
    }
    if (failure_) std::rethrow_exception(failure_);
    if (step_ == Step::HeldBack) {
      batch_.reset();
      step_ = Step::Waiting;
    } else if (on_trial_ || (*batch_)->rows().empty()) {
      if (on_trial_) check_trial_batch();
      step_ = Step::Waiting;
      request_.wake();
    } else {
      step_ = Step::Writing;
      if (request_.grant.is_tenant()) (*batch_)->clear_units();  // Other tenants would see them.
      request_.store.write(**batch_, [this](WriteResult result) {
        result_ = std::move(result);
        request_.wake();
      });
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_long_step() const override { return step_ == Step::Parsing; }

  /// Parses one batch.
  void take_long_step() noexcept override {
    try {
      step_ = memory_.may_parse() ? Step::Parsed : Step::HeldBack;
      if (step_ == Step::HeldBack) return;
      if (!reader_->read(**batch_, batch_bytes(request_.services.budget))) reader_.reset();
      count_memory();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

 private:
  enum class Step { Waiting, Parsing, HeldBack, Parsed, Writing };

  void start_reading() { reader_.emplace(options_, request_.body, outcome_.report(), true, check_memory_); }

  void count_memory() {
    const size_t reserved = std::min(request_.body.view().size(), batch_bytes(request_.services.budget));
    const size_t batch = (*batch_)->size_bytes();
    memory_.resize((reader_ ? reader_->size_bytes() : 0) + batch - std::min(batch, reserved));
  }

  /// Fails at the first bad line. At the body's end it starts again, now to store it.
  void check_trial_batch() {
    Report& report = outcome_.report();
    if (report.rejected != 0) {
      request_.services.activity.reject(Input::Http, request_.peer.text(), report, request_.grant.token_name());
      const Refusal& first = report.refusals.front();
      fail(Fault::Invalid, "nothing was stored, as accept_partial=false asks; line {}: {}", first.line, first.reason);
    }
    if (reader_) return;
    on_trial_ = false;
    report = {};
    start_reading();
  }

  void take_write_result() {
    if (result_.failure) throw Error(*result_.failure);
    announce_stored(request_.services, Input::Http, **batch_, result_.refused);
    for (const RefusedRow& refused : result_.refused) outcome_.add_refusal(**batch_, refused);
  }

  const Request& request_;
  WriteOptions options_;
  bool has_long_steps_;
  ParsingMemory::Holder memory_;
  CheckMemory check_memory_;
  bool on_trial_;  ///< Going through the whole body first, and storing nothing.
  Step step_ = Step::Waiting;
  WriteOutcome outcome_;
  std::optional<Reader> reader_;  ///< Until the body's end.
  std::optional<LentBatch> batch_;
  std::exception_ptr failure_;
  WriteResult result_;
};

}  // namespace

Response upload(const Request& request, WriteOptions&& options, PartialWrite partial) {
  // Said before parsing, so that it holds for a body with no good reading too.
  request.grant.require_namespace(options.table.space);
  if (!options.format) options.format = columnar_format_of(request.body.view());
  if (partial == PartialWrite::Accepted && !is_columnar(options.format) && may_share_batch(request)) {
    return {.deferred = shared_upload(request, std::move(options))};
  }
  return {.deferred = std::make_unique<Upload>(request, std::move(options), partial)};
}

}  // namespace weft
