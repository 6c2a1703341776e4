#include "ingest/reader.hpp"

#include "ingest/parser.hpp"
#include "ingest/text/charset.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

const MessageOrigin kNoOrigin;

InputFormat format_of(std::string_view text, const ParseJob& job) {
  if (job.options.format) return *job.options.format;
  text = trimmed(text);
  if (text.starts_with('{') || text.starts_with('[')) return InputFormat::Json;
  if (!job.origin.topic.column.empty()) return InputFormat::Value;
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
    default:
      return make_json_parser(job);
  }
}

}  // namespace

/// Brings text to UTF-8, and hands it to the parser of its format.
class TextInput {
 public:
  TextInput(const ParseJob& job, std::string_view text, bool last) : job_(job), text_(text), last_(last) {}

  bool read(Batch& batch, size_t batch_bytes, bool counts_overwrites) {
    if (!std::exchange(fed_, true)) feed(counts_overwrites);
    return parser_->read(batch, batch_bytes);
  }

  [[nodiscard]] std::string_view unread() const { return charset_ || !fed_ ? text_ : parser_->unread(); }

  void resume(std::string_view text, bool last) {
    text_ = text;
    last_ = last;
    fed_ = false;
  }

 private:
  void feed(bool counts_overwrites) {
    std::string_view text = job_.options.charset.empty() ? text_ : converted();
    if (!parser_) {
      text = without_byte_order_mark(text);
      if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        fail(Fault::Invalid, "the text is not UTF-8; add charset=utf-16");
      }
      const InputFormat format = format_of(text, job_);
      parser_ = make_parser(format, job_);
      if (counts_overwrites && format != InputFormat::Line) parser_->count_overwrites();
    }
    parser_->feed(text, last_);
  }

  std::string_view converted() {
    if (!charset_) charset_ = std::make_unique<Charset>(job_.options.charset);
    if (parser_) converted_.erase(0, converted_.size() - parser_->unread().size());
    text_ = charset_->convert(text_, last_, converted_);
    return PaddedText(converted_).view();
  }

  ParseJob job_;
  std::string_view text_;
  bool last_;
  bool fed_ = false;
  std::unique_ptr<Charset> charset_;
  std::string converted_;
  std::unique_ptr<Parser> parser_;
};

Reader::Reader(const WriteOptions& options, PaddedText text, Report& report, bool whole)
    : input_(std::make_unique<TextInput>(ParseJob{options, report, kNoOrigin}, text.view(), whole)) {}

Reader::Reader(Reader&& other) noexcept = default;
Reader::~Reader() = default;

bool Reader::read(Batch& batch, size_t batch_bytes) { return input_->read(batch, batch_bytes, true); }

std::string_view Reader::unread() const { return input_->unread(); }

void Reader::resume(PaddedText text, bool last) { input_->resume(text.view(), last); }

void read_message(const WriteOptions& options, PaddedText message, Batch& batch, Report& report,
                  const MessageOrigin& origin, const BatchLimit& limit) {
  try {
    TextInput input({options, report, origin}, message.view(), true);
    while (input.read(batch, limit.bytes, false) && limit.drain()) {
    }
  } catch (const Error& error) {
    report.refuse(1, [&] { return error.what(); });
  }
}

}  // namespace weft
