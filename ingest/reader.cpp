#include "ingest/reader.hpp"

#include "ingest/binary_files.hpp"
#include "ingest/findings.hpp"
#include "ingest/parser.hpp"
#include "ingest/text/charset.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

const MessageOrigin kNoOrigin;
constexpr size_t kScratchBytes = 256 * kKiB;
/// What a step counts for if its parser does not go through the bytes in order.
constexpr size_t kLeastStepBytes = 16 * kKiB;

InputFormat format_of(std::string_view text, const ParseJob& job) {
  if (job.options.format) return *job.options.format;
  text = trimmed(text);
  if (text.starts_with('{') || text.starts_with('[')) return InputFormat::Json;
  if (!job.origin.topic.column.empty()) return InputFormat::Value;
  if (text.starts_with('#') && is_annotated_csv(text, job.options)) return InputFormat::Csv;
  const bool has_field = text.find('=', text.find(' ')) != std::string_view::npos;
  return job.origin.topic.sensor.empty() || has_field ? InputFormat::Line : InputFormat::Value;
}

std::unique_ptr<Parser> make_parser(InputFormat format, const ParseJob& job) {
  switch (format) {
    case InputFormat::Line:
      return make_line_parser(job);
    case InputFormat::Csv:
      return make_csv_parser(job);
    case InputFormat::Value:
      return make_value_parser(job);
    case InputFormat::Arrow:
    case InputFormat::Parquet:
      return make_columnar_parser(format, job);
    default:
      return make_json_parser(job);
  }
}

/// For a body that is gone through before any of it is stored.
struct Checks {
  explicit Checks(std::pmr::memory_resource& memory) : findings{memory} {}

  Findings findings;
  Batch scratch;
  Report report;
};

}  // namespace

/// Brings text to UTF-8, and hands it to a new parser of its format for each pass.
class TextInput {
 public:
  TextInput(const ParseJob& job, std::string_view text, bool whole, std::pmr::memory_resource& memory)
      : job_(job), memory_(memory), text_(text), whole_(whole), last_(whole) {}

  bool read(Batch& batch, size_t batch_bytes) {
    if (!std::exchange(fed_, true)) feed();
    if (wants_start()) return false;
    for (size_t checked_bytes = 0; is_checking();) {
      if (checked_bytes > batch_bytes) return true;
      const size_t before = parser_->unread().size();
      const bool more = parser_->read(checks_->scratch, 0);
      checked_bytes += std::max(before - parser_->unread().size(), kLeastStepBytes);
      if (checks_->scratch.size_bytes() > kScratchBytes) checks_->scratch.clear();
      if (more) continue;
      if (!last_) return false;
      end_pass();
      if (!whole_) return false;
      start_pass(start_);
    }
    return parser_->read(batch, batch_bytes);
  }

  [[nodiscard]] bool is_checking() const { return job_.pass != Pass::Store; }
  [[nodiscard]] bool wants_start() const { return fed_ && !parser_; }
  [[nodiscard]] std::string_view unread() const {
    if (wants_start()) return {};
    return charset_ || !fed_ ? text_ : parser_->unread();
  }

  [[nodiscard]] size_t size_bytes() const {
    return converted_.size() + (checks_ ? checks_->scratch.size_bytes() : 0) + (parser_ ? parser_->size_bytes() : 0);
  }

  void resume(std::string_view text, bool last) {
    text_ = text;
    last_ = last;
    fed_ = false;
  }

 private:
  void feed() {
    if (is_columnar(job_.options.format)) return feed_file();
    if (!format_) refuse_binary_file(text_);
    const std::string_view text = job_.options.charset.empty() ? text_ : converted();
    if (parser_) return parser_->feed(text, last_);
    start_ = without_byte_order_mark(text);
    if (start_.starts_with("\xFF\xFE") || start_.starts_with("\xFE\xFF")) {
      fail(Fault::Invalid, "the text is not UTF-8; add charset=utf-16");
    }
    if (!format_) plan_passes();
    start_pass(start_);
  }

  void feed_file() {
    if (!whole_) fail(Fault::Invalid, "Arrow and Parquet are read only as whole files");
    if (text_.empty()) fail(Fault::Invalid, "the file is empty");
    start_ = text_;
    plan_passes();
    start_pass(start_);
  }

  void plan_passes() {
    const WriteOptions& options = job_.options;
    format_ = format_of(start_, job_);
    const bool is_csv = format_ == InputFormat::Csv;
    const bool is_json = format_ == InputFormat::Json || format_ == InputFormat::Senml;
    is_annotated_ = is_csv && is_annotated_csv(start_, options);
    const bool is_table = is_csv || is_columnar(format_);
    const bool has_survey = (is_table && !is_annotated_) || (is_json && json_needs_survey(start_, whole_, options));
    const auto policy = options.duplicates.value_or(is_table ? DuplicatePolicy::Refuse : DuplicatePolicy::Last);
    job_.counts_overwrites = job_.counts_overwrites && format_ != InputFormat::Line;
    if (!has_survey && policy == DuplicatePolicy::Last) return;

    checks_ = std::make_unique<Checks>(memory_);
    job_.findings = &checks_->findings;
    job_.pass = has_survey ? Pass::Survey : Pass::Check;
    if (policy != DuplicatePolicy::Last) job_.findings->duplicates.emplace(policy, is_csv && options.csv.wide, memory_);
  }

  void start_pass(std::string_view text) {
    const ParseJob job =
        is_checking() ? ParseJob{job_.options, checks_->report, job_.origin, false, job_.pass, job_.findings} : job_;
    parser_ = is_annotated_ ? make_annotated_csv_parser(job) : make_parser(*format_, job);
    parser_->feed(text, last_);
  }

  void end_pass() {
    auto& duplicates = job_.findings->duplicates;
    if (job_.pass == Pass::Check) duplicates->end_pass();
    job_.pass = duplicates && duplicates->wants_pass() ? Pass::Check : Pass::Store;
    if (!is_checking() && duplicates && !duplicates->has_repeats()) job_.counts_overwrites = false;
    parser_.reset();
    checks_->scratch = {};
    if (whole_) return;
    charset_.reset();
    converted_.clear();
  }

  std::string_view converted() {
    if (!charset_) charset_ = std::make_unique<Charset>(job_.options.charset);
    if (parser_) converted_.erase(0, converted_.size() - parser_->unread().size());
    // UTF-8 takes more bytes for most letters that are not ASCII. A stream's pieces are bounded by its reader.
    const size_t most_bytes = !parser_ && last_ ? job_.options.limits.body_bytes / 2 * 3 : SIZE_MAX;
    // Only the pages that are used cost memory, while growing would hold two copies.
    converted_.reserve(converted_.size() + std::min(3 * text_.size(), most_bytes) + kTextPadding);
    text_ = charset_->convert(text_, last_, most_bytes, converted_);
    return PaddedText(converted_).view();
  }

  ParseJob job_;
  std::pmr::memory_resource& memory_;
  std::string_view text_;
  std::string_view start_;  ///< The first piece, as parsers take it.
  bool whole_;
  bool last_;
  bool fed_ = false;
  bool is_annotated_ = false;
  std::optional<InputFormat> format_;
  std::unique_ptr<Charset> charset_;
  std::string converted_;
  std::unique_ptr<Checks> checks_;
  std::unique_ptr<Parser> parser_;
};

Reader::Reader(const WriteOptions& options, PaddedText text, Report& report, bool whole,
               std::pmr::memory_resource& memory)
    : input_(std::make_unique<TextInput>(ParseJob{options, report, kNoOrigin, true}, text.view(), whole, memory)) {}

Reader::Reader(Reader&& other) noexcept = default;
Reader::~Reader() = default;

bool Reader::read(Batch& batch, size_t batch_bytes) { return input_->read(batch, batch_bytes); }

bool Reader::is_checking() const { return input_->is_checking(); }

bool Reader::wants_start() const { return input_->wants_start(); }

size_t Reader::size_bytes() const { return input_->size_bytes(); }

std::string_view Reader::unread() const { return input_->unread(); }

void Reader::resume(PaddedText text, bool last) { input_->resume(text.view(), last); }

void read_message(const WriteOptions& options, PaddedText message, Batch& batch, Report& report,
                  const MessageOrigin& origin, const BatchLimit& limit) {
  try {
    if (is_columnar(options.format)) fail(Fault::Invalid, "a message cannot be Arrow or Parquet; send it over HTTP");
    TextInput input({options, report, origin}, message.view(), true, *std::pmr::new_delete_resource());
    while (input.read(batch, limit.bytes) && (batch.size_bytes() < limit.bytes || limit.drain())) {
    }
  } catch (const Error& error) {
    report.refuse(1, [&] { return error.what(); }, origin.topic.sensor);
  }
}

}  // namespace weft
