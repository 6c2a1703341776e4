#include "ingest/json/parser.hpp"

#include "ingest/findings.hpp"
#include "ingest/json/scan.hpp"

namespace weft {

JsonParser::JsonParser(const ParseJob& job) : Parser(job) {
  if (pass_ == Pass::Survey) findings_->survey.emplace<SenmlUnits>(findings_->memory);
  if (findings_ != nullptr) units_ = std::any_cast<SenmlUnits>(&findings_->survey);
}

bool JsonParser::parse(const char* stop) {
  table_ = &default_table();
  fields_ = &JsonFields::of_this_thread();
  fields_->prepare(*names_, *table_, options_);
  while (at_ < stop) {
    if (document_) {
      take_record_of_document();
    } else if (is_blank(*at_) || *at_ == ',') {
      line_ += *at_++ == '\n' ? 1 : 0;
    } else if (*at_ == (array_.open ? ']' : '[')) {
      array_.open = !array_.open;
      start_pack();
      ++at_;
    } else if (!take_value()) {
      return false;
    }
  }
  return true;
}

void JsonParser::start_pack() {
  pack_ = {};
  ++packs_;
}

void JsonParser::finish() {
  if (!array_.open) return;
  because("the array has no closing bracket; the body may have been cut short");
  refuse(array_.place + 1);
}

bool JsonParser::take_value() {
  const char* start = at_;
  const uint64_t line = array_.open ? array_.place + 1 : line_;
  if (options_.records.empty()) {
    if (!take_record(end_, line)) return false;
  } else {
    const char* stop = end_of_json_value(at_, end_);
    if (stop == end_ && !last_) return false;
    open_document({start, stop}, line);
  }
  if (array_.open) {
    ++array_.place;
    if (at_ == end_ && !document_ && at_[-1] != '}') array_.open = false;  // Its being cut short is already reported.
  } else if (!document_) {
    line_ += count_line_feeds({start, at_});
  }
  return true;
}

/// Returns false, having done nothing, if the record runs past the end of a piece.
bool JsonParser::take_record(const char* end, uint64_t line) {
  const char* stop = *at_ == '{' ? read_sound_object(end) : nullptr;
  bool is_read = stop != nullptr;
  if (!is_read) {
    const bool is_stray_line = *at_ != '{' && !array_.open && !document_;
    stop = is_stray_line ? find_byte(at_, end, '\n') : end_of_json_value(at_, end);
    if (stop == end_ && !last_) return false;
    is_read = read_fields({at_, stop});
    if (!is_read && kind_ != Kind::Readings) pack_.skip({at_, stop});
  }
  at_ = stop;
  if (!is_read || !add_record(line)) refuse(line, is_read && wants_reasons() ? sensor_named_by(fields_->fields()) : "");
  return true;
}

/// Reads the object at `at_` without first finding its end with care. Returns that end, or null if it takes care.
const char* JsonParser::read_sound_object(const char* end) {
  const char* limit = at_ + std::min<size_t>(end - at_, options_.limits.record_bytes);
  if (const char* stop = fields_->read_familiar(at_); stop != nullptr && stop <= limit) return stop;
  if (!guesses_ends_) return nullptr;
  const char* stop = guess_end_of_json_object(at_, limit);
  // One wrong guess is the last, since each may cost far more than its record.
  guesses_ends_ = stop != nullptr && fields_->read({at_, stop}) == JsonFields::Outcome::Read;
  return guesses_ends_ ? stop : nullptr;
}

bool JsonParser::read_fields(std::string_view record) {
  if (record[0] != '{') return because("expected a JSON object, but found {}", Quoted{trimmed(record)});
  const bool fits = record.size() <= options_.limits.record_bytes;
  const auto outcome = fits ? fields_->read(record) : JsonFields::Outcome::PastLimit;
  if (outcome == JsonFields::Outcome::Read) return true;
  if (!wants_reasons()) return false;
  const std::string problem = fits ? fields_->problem() : length_problem();
  const std::string_view key = outcome == JsonFields::Outcome::PastLimit ? key_of_json_records(record) : "";
  if (key.empty() || name_problem(key, options_.limits.name_bytes)) return because("{}", problem);
  return because("{}; if {} is an array of readings, add records={}", problem, Quoted{key}, key);
}

bool JsonParser::add_record(uint64_t line) {
  const Fields fields = fields_->fields();
  if (kind_ == Kind::Unknown) kind_ = looks_like_senml(fields) ? Kind::Senml : Kind::Readings;
  if (kind_ == Kind::Senml) return add_senml(fields, line);
  return pass_ == Pass::Survey || add_reading(fields, line);
}

void JsonParser::open_document(std::string_view text, uint64_t line) {
  const std::string_view records = find_json_path(text, options_.records);
  const bool is_array = records.starts_with('[') && records.ends_with(']');
  Document document{records.data() + records.size() - (is_array ? 1 : 0), text.data() + text.size(),
                    count_line_feeds(text)};
  if (is_array || records.starts_with('{')
          ? read_envelope(text, records, document)
          : because("the document has no whole array at {}; check records", Quoted{options_.records})) {
    at_ = records.data() + (is_array ? 1 : 0);
    mark_whole_until(document.end);
    document_ = std::move(document);
    start_pack();
  } else {
    at_ = document.end;
    refuse(line);
  }
}

bool JsonParser::read_envelope(std::string_view text, std::string_view records, Document& document) {
  std::string envelope(text.substr(0, records.data() - text.data()));
  envelope.append("null").append(records.data() + records.size(), document.end);
  if (!read_fields(PaddedText(envelope).view())) return false;
  const JsonRoles roles(fields_->fields());
  document.sensor = sensor_in(roles);
  // Only readings with no time of their own need the document's, which may be in any form.
  document.time_is_bad = !read_time(roles, document.time);
  return true;
}

void JsonParser::take_record_of_document() {
  if (at_ >= document_->records_end) {
    at_ = document_->end;
    line_ += document_->lines;
    document_.reset();
  } else if (is_blank(*at_) || *at_ == ',') {
    ++at_;
  } else {
    take_record(document_->records_end, ++document_place_);
  }
}

bool json_needs_survey(std::string_view text, bool whole, const WriteOptions& options) {
  const auto holds = [](std::string_view part, std::string_view label) {
    return part.find(label) != std::string_view::npos;
  };
  if (options.format != InputFormat::Senml) {
    if (!options.detects_senml || !trimmed(text).starts_with('[')) return false;
    const std::string_view first = text.substr(0, text.find('}'));
    if (!holds(first, R"("bn")") && !holds(first, R"("n")")) return false;
  }
  return !whole || holds(text, R"(u")");
}

std::unique_ptr<Parser> make_json_parser(const ParseJob& job) { return std::make_unique<JsonParser>(job); }

}  // namespace weft
