#include "ingest/parser.hpp"

#include <algorithm>

#include "ingest/findings.hpp"
#include "ingest/text/number.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// How much is parsed between looks at the sizes of the batch and the cache.
constexpr ptrdiff_t kStretchBytes = 16 * kKiB;
constexpr size_t kLeastOverwriteRows = 1 << 19;
constexpr size_t kBodyBytesPerOverwriteRow = 16;

}  // namespace

Parser::Parser(const ParseJob& job)
    : options_(job.options),
      report_(job.report),
      origin_(job.origin),
      pass_(job.pass),
      findings_(job.findings),
      counts_overwrites_(job.counts_overwrites) {
  if (findings_ == nullptr || !findings_->duplicates) return;
  if (pass_ != Pass::Store || findings_->duplicates->moves_rows()) duplicates_ = &*findings_->duplicates;
}

void Parser::feed(std::string_view text, bool last) {
  ++piece_;
  at_ = text.data();
  end_ = at_ + text.size();
  last_ = last;
  safe_end_ = last ? end_ : end_ - std::min(text.size(), options_.limits.record_bytes + kTextPadding);
}

bool Parser::read(Batch& batch, size_t batch_bytes) {
  batch_ = &batch;
  names_ = &NameCache::of_this_thread();
  const size_t first_row = batch.rows().size();
  const size_t text_bytes = end_ - at_;
  bool more = at_ < safe_end_;
  while (more) {
    names_->prepare(batch, options_);
    last_sensor_ = nullptr;
    more = parse(at_ + std::min(kStretchBytes, safe_end_ - at_)) && at_ < safe_end_;
    if (more && (batch.size_bytes() >= batch_bytes || !report_.comment.empty())) break;
  }
  const bool finishes = !more && last_ && !std::exchange(finished_, true);
  if (finishes) finish();
  if (counts_overwrites_) note_overwrites(first_row, text_bytes, finishes);
  return more;
}

void Parser::note_overwrites(size_t first_row, size_t text_bytes, bool finishes) {
  if (!overwrites_) {
    if (finishes && batch_->rows().size() <= first_row + 1) return;  // The usual small body: one reading.
    overwrites_ = std::make_unique<Overwrites>(std::max(kLeastOverwriteRows, text_bytes / kBodyBytesPerOverwriteRow));
  }
  overwrites_->add(*batch_, first_row);
  if (finishes) report_.overwritten_cells += overwrites_->count();
}

void Parser::accept_checked(uint32_t sensor, Time time, uint64_t line) {
  time = duplicates_->place(*batch_, sensor, time, line);
  if (pass_ != Pass::Store) return batch_->abandon_row();
  batch_->end_row(sensor, time, line);
  ++report_.accepted;
}

void Parser::accept_untimed(uint32_t sensor, uint64_t line) {
  if (origin_.timed_only || pass_ != Pass::Store) return batch_->abandon_row();
  if (options_.refuses_untimed == true) {
    because("the reading has no time; {}", kUntimedAdvice);
    return refuse(line, batch_->name_text(batch_->sensors()[sensor]));
  }
  if (!arrivals_) arrivals_.emplace();
  batch_->end_row(sensor, arrivals_->time_for(*batch_, sensor), line);
  ++report_.accepted;
}

void Parser::refuse(uint64_t line, std::string_view sensor) {
  batch_->abandon_row();
  skipped_cells_ = 0;
  report_.refuse(line, [&] { return std::move(reason_); }, sensor.empty() ? default_sensor().value_or("") : sensor);
}

bool Parser::because_of_name() { return wants_reasons() && because("{}", names_->problem()); }

bool Parser::because_of_time(TimeProblem problem, std::string_view text) {
  if (!wants_reasons()) return false;
  if (problem == TimeProblem::NotATime && !options_.time_format.empty()) {
    return because("time {} does not fit time_format {}", Quoted{text}, Quoted{options_.time_format});
  }
  return because("{}{}", describe(problem, text),
                 problem == TimeProblem::NotATime ? ", or say how it is spelled with time_format" : "");
}

bool Parser::because_of_length() { return because("{}", length_problem()); }

std::string Parser::length_problem() const {
  return fmt::format("the record is longer than the limit of {} bytes", options_.limits.record_bytes);
}

bool Parser::add_cell(CachedTable& table, std::string_view column, const Value& value) {
  CachedMember* cached = names_->column(table, column);
  return cached == nullptr ? because_of_name() : add_cell(names_->column_slot(*cached), value);
}

bool Parser::is_missing(const Value& value) {
  if (value.type == ValueType::String) return std::ranges::find(options_.missing, value.text) != options_.missing.end();
  if (missing_numbers_.empty()) {
    for (const std::string& text : options_.missing) {
      missing_numbers_.push_back(number_in(text, text.find(',') == std::string::npos ? '.' : ',').value_or(Value()));
    }
  }
  return value.type != ValueType::Bool && std::ranges::any_of(missing_numbers_, [&](const Value& missing) {
           return std::is_eq(compare(value, missing));
         });
}

CachedTable& Parser::default_table() {
  CachedTable* table = names_->table(origin_.topic.table.empty() ? options_.table.table : origin_.topic.table);
  if (table == nullptr) throw Error(Fault::Invalid, names_->problem());
  return *table;
}

std::optional<std::string_view> Parser::default_sensor() const {
  if (!origin_.topic.sensor.empty()) return origin_.topic.sensor;
  return options_.sensor;
}

const TimeContext& Parser::time_context() {
  if (!time_context_) {
    const Time now = origin_.timed_only ? 0 : findings_ == nullptr ? system_time() : findings_->now;
    time_context_ = {now, options_.precision, options_.zone};
  }
  return *time_context_;
}

Time Parser::local_time_of(const TimeReading& reading, std::string_view sensor, std::string_view column) {
  if (!local_clock_) local_clock_ = std::make_unique<LocalClock>();
  return local_clock_->time_of(hash_text(column, hash_text(sensor)), reading, time_context().now);
}

}  // namespace weft
