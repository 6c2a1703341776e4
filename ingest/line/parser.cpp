#include "ingest/parser.hpp"

#include <algorithm>

#include "ingest/line/series.hpp"
#include "ingest/text/number.hpp"
#include "store/model/line_escapes.hpp"

namespace weft {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

/// Of a number that `read_short_decimal` has read.
const char* end_of_whole_part(const char* number) {
  if (*number == '-') ++number;
  return number + leading_digits(number).count;
}

/// Each step takes the place where its part of the line starts, and returns where it ends, or null with a reason.
class LineParser final : public Parser {
 public:
  using Parser::Parser;

 private:
  bool parse(const char* stop) override {
    last_series_ = nullptr;
    while (at_ < stop) {
      if (is_blank(*at_)) {
        line_ += *at_++ == '\n' ? 1 : 0;
        continue;
      }
      const bool comment = *at_ == '#' || (options_.is_export && is_definition());
      if (!comment && parse_line()) [[likely]] {
        continue;
      }
      const char* next = comment ? find_byte(at_, end_, '\n') : end_of_bad_line();
      if (next == end_ && !last_) {
        batch_->abandon_row();
        skipped_cells_ = 0;
        return false;
      }
      if (static_cast<size_t>(next - at_) > options_.limits.record_bytes) because_of_length();
      if (!comment)
        refuse(line_, last_series_ != nullptr && starts_with_series(last_series_->key.text) ? last_series_->name : "");
      if (comment && options_.is_export) report_.comment = trimmed({at_, next});
      line_ += count_line_feeds({at_, next});
      at_ = next;
      if (!report_.comment.empty()) break;
    }
    return true;
  }

  /// InfluxDB's exports start with statements.
  [[nodiscard]] bool is_definition() const {
    return unread().starts_with("CREATE DATABASE ") || unread().starts_with("CREATE RETENTION POLICY ");
  }

  bool parse_line() {
    inner_lines_ = 0;
    CachedMember* sensor = nullptr;
    const char* at = read_series(sensor);
    if (at != nullptr) at = read_fields(at, *sensor->table);
    if (at == nullptr) return false;
    std::optional<Time> time;
    while (*at == ' ') ++at;
    if (!ends_line(at)) at = read_time(at, time);
    if (at == nullptr) return false;
    if (static_cast<size_t>(at - at_) > options_.limits.record_bytes) return because_of_length();

    if (sensor->name.empty() && default_sensor()) [[unlikely]] {
      sensor = sensor_named(*sensor->table, *default_sensor());
      if (sensor == nullptr) return false;
    }
    accept(names_->sensor_slot(*sensor), time, line_);
    const bool is_at_line_feed = *at == '\n';
    line_ += inner_lines_ + (is_at_line_feed ? 1 : 0);
    at_ = is_at_line_feed ? at + 1 : at;
    return true;
  }

  [[nodiscard]] bool ends_line(const char* at) const {
    return *at == '\n' || at == end_ || (*at == '\r' && (at[1] == '\n' || at + 1 == end_));
  }
  [[nodiscard]] bool ends_value(const char* at) const { return *at == ',' || *at == ' ' || ends_line(at); }

  /// The text from `at` that could be names of `bytes` in their escaped form.
  [[nodiscard]] std::string_view name_room(const char* at, size_t bytes) const {
    return {at, std::min<size_t>(end_ - at, 2 * bytes + 16)};
  }
  [[nodiscard]] std::string_view rest_of_line(const char* at) const { return trimmed({at, find_byte(at, end_, '\n')}); }

  const char* read_series(CachedMember*& sensor) {
    // A fleet reports in much the same order each time, and then one comparison finds a line's sensor.
    CachedMember* const guess = last_series_ == nullptr ? nullptr : last_series_->successor;
    if (is_in_usual_order_ && guess != nullptr && starts_with_series(guess->key.text)) {
      sensor = guess;
    } else {
      sensor = find_series();
      if (sensor == nullptr) return nullptr;
      is_in_usual_order_ = sensor == guess;
      if (last_series_ != nullptr) last_series_->successor = sensor;
    }
    last_series_ = sensor;
    prefetch_series(sensor->successor);
    const char* at = at_ + sensor->key.text.size();
    while (*at == ' ') ++at;
    return at;
  }

  [[nodiscard]] bool starts_with_series(std::string_view series) const {
    return series.size() < unread().size() && at_[series.size()] == ' ' && series.back() != '\\' &&
           unread().starts_with(series);
  }

  CachedMember* find_series() {
    // Looks only a little way ahead, in case the line has no space and nor have those after it.
    constexpr size_t kUsualBytes = 256;
    std::string_view text(at_, std::min<size_t>(end_ - at_, kUsualBytes));
    size_t space = text.find(' ');
    if (space == kNotFound || text[space - 1] == '\\') [[unlikely]] {
      text = {at_, find_byte(at_, end_, '\n')};
      space = std::min(find_unescaped(text, ' '), text.size());
    }
    const auto key = CacheKey::of(nullptr, text.substr(0, space));
    CachedMember* const known = names_->series().find(key);
    return known != nullptr ? known : learn_series(key);
  }

  /// The body pushes a large fleet's names out of the processor's cache, so the next line's likely one is fetched
  /// early.
  static void prefetch_series(const CachedMember* series) {
    const auto next = reinterpret_cast<uintptr_t>(series);
    constexpr size_t kCacheLineBytes = 64;
    constexpr size_t kEntryAndNameBytes = 256;
    for (size_t offset = 0; offset < kEntryAndNameBytes; offset += kCacheLineBytes) {
      __builtin_prefetch(std::bit_cast<const void*>(next + offset));
    }
  }

  [[gnu::noinline]] CachedMember* learn_series(const CacheKey& key) {
    if (key.text.size() > name_room(at_, options_.limits.name_bytes + options_.limits.id_bytes).size()) {
      because("the measurement and its tags are longer than the limit of {} bytes", options_.limits.id_bytes);
      return nullptr;
    }
    if (key.text.find('\n') != kNotFound || key.text.ends_with('\r')) return no_fields();
    thread_local LineSeries series;
    if (const char* problem = series.read(key.text)) {
      because("tag {} {}", Quoted{series.culprit()}, problem);
      return nullptr;
    }
    CachedTable* table = names_->table(series.table());
    CachedMember* sensor = table == nullptr ? nullptr : names_->add_series(key, *table, series.sensor());
    if (sensor == nullptr) because_of_name();
    return sensor;
  }

  std::nullptr_t no_fields() {
    because("{} has no field; a line is MEASUREMENT[,TAG=VALUE...] FIELD=VALUE[,...] [TIME], and CSV needs format=csv",
            Quoted{rest_of_line(at_)});
    return nullptr;
  }

  const char* read_fields(const char* at, CachedTable& table) {
    for (LineField** guess = &table.first_field;; ++at) {
      LineField* field = *guess;
      if (field == nullptr || !field->expected.is_at(at)) [[unlikely]] {
        field = find_field(at, table, *guess);
        if (field == nullptr) return nullptr;
      }
      guess = &field->next;
      at = read_value(at + field->key.text.size() + 1, *field);
      if (at == nullptr || *at != ',') return at;
    }
  }

  [[gnu::noinline]] LineField* find_field(const char* at, CachedTable& table, LineField*& guess) {
    // A field or two that are missing now will probably be back, so the guess stays.
    constexpr int kMostMissingFields = 2;
    LineField* later = guess;
    for (int skipped = 0; skipped < kMostMissingFields && later != nullptr; ++skipped) {
      later = later->next;
      if (later != nullptr && later->expected.is_at(at)) return later;
    }
    const char* stop = at;
    const char* limit = at + name_room(at, options_.limits.name_bytes).size();
    for (; stop < limit && *stop != '=' && !ends_value(stop); ++stop) {
      if (*stop == '\\' && is_line_escapable(stop[1])) ++stop;
    }
    const auto key = CacheKey::of(&table, {at, stop});
    if (*stop != '=') {
      if (at[-1] != ',' && ends_line(stop) && rest_of_line(at_).find('=') == kNotFound) return no_fields();
      if (key.text.size() > options_.limits.name_bytes) {
        because("a field's key is longer than the limit of {} bytes", options_.limits.name_bytes);
      } else {
        because("expected a field, as KEY=VALUE, but found {}; a space or comma in a name needs a backslash",
                Quoted{key.text});
      }
      return nullptr;
    }
    LineField* field = names_->fields().find(key);
    if (field == nullptr) field = learn_field(key, table);
    if (field != nullptr) guess = field;
    return field;
  }

  LineField* learn_field(const CacheKey& key, CachedTable& table) {
    LineField* field = nullptr;
    if (batch_->open_fields().size() + skipped_cells_ >= options_.limits.table_columns) {
      because("the line has more fields than the limit of {} columns", options_.limits.table_columns);
    } else {
      text_.clear();
      append_unescaped_name(text_, key.text);
      field = names_->add_field(key, table, text_);
      if (field == nullptr) because_of_name();
    }
    return field;
  }

  const char* read_value(const char* at, LineField& field) {
    double number = 0;
    const char* stop = read_short_decimal(at, '.', number);
    if (stop != nullptr && options_.missing.empty()) [[likely]] {
      if (*stop == ',' || *stop == ' ') {
        batch_->add_cell(names_->column_slot(field), Value::of_float(number));
        return stop;
      }
      if (*stop == 'i' && (stop[1] == ',' || stop[1] == ' ') && end_of_whole_part(at) == stop) {
        batch_->add_cell(names_->column_slot(field), Value::of_int(static_cast<int64_t>(number)));
        return stop + 1;
      }
    }
    return *at == '"' ? read_string(at + 1, field) : read_other_value(at, field);
  }

  [[gnu::noinline]] const char* read_other_value(const char* at, LineField& field) {
    const char* stop = at;
    while (is_digit(*stop) || *stop == '.') stop += std::max(1U, leading_digits(stop).count);
    while (!ends_value(stop)) ++stop;
    const std::string_view text(at, stop);
    const auto value = value_in(text);
    if (value) return add_cell(names_->column_slot(field), *value) ? stop : nullptr;
    if (text.empty()) {
      because("field {} has no value", Quoted{field.name});
    } else {
      because("field {} is {}, which is not a number in range, a bool or a string in double quotes", Quoted{field.name},
              Quoted{text});
    }
    return nullptr;
  }

  static std::optional<Value> value_in(std::string_view text) {
    if (text.ends_with('i') || text.ends_with('u')) {
      const bool negative = text[0] == '-';
      uint64_t magnitude = 0;
      if (read_digits(text.data() + (negative ? 1 : 0), magnitude) != &text.back()) return std::nullopt;
      if (text.back() == 'u') return negative ? std::nullopt : std::optional(Value::of_uint(magnitude));
      int64_t number = 0;
      if (__builtin_mul_overflow(magnitude, negative ? -1 : 1, &number)) return std::nullopt;
      return Value::of_int(number);
    }
    if (text == "t" || text == "T") return Value::of_bool(true);
    if (text == "f" || text == "F") return Value::of_bool(false);
    const auto flag = bool_in(text);
    return flag ? flag : float_in(text);
  }

  /// The quote that ends the string whose text starts at `at`, or null.
  [[nodiscard]] const char* closing_quote(const char* at) const {
    const size_t quote = find_unescaped({at, end_}, '"');
    return quote != kNotFound && ends_value(at + quote + 1) ? at + quote : nullptr;
  }

  [[gnu::noinline]] const char* read_string(const char* at, LineField& field) {
    const char* quote = closing_quote(at);
    if (quote == nullptr) {
      because("the string of field {} has no closing quote; a quote within it needs a backslash", Quoted{field.name});
      return nullptr;
    }
    std::string_view text(at, quote);
    if (!is_utf8(text)) {
      because("the string of field {} is not UTF-8", Quoted{field.name});
      return nullptr;
    }
    inner_lines_ += count_line_feeds(text);
    if (text.find('\\') != kNotFound) {
      text_.clear();
      for (; at < quote; ++at) text_ += *at == '\\' && (at[1] == '"' || at[1] == '\\') ? *++at : *at;
      text = text_;
    }
    return add_cell(names_->column_slot(field), Value::of_string(text)) ? quote + 1 : nullptr;
  }

  const char* read_time(const char* start, std::optional<Time>& time) {
    const bool negative = *start == '-';
    uint64_t magnitude = 0;
    const char* at = start + (negative ? 1 : 0);
    // One line's time mostly starts as the last one's did.
    if (word_at(at) != time_start_) {
      time_start_ = word_at(at);
      time_start_digits_ = leading_digits(at);
    }
    at = read_digits(at, time_start_digits_, magnitude);
    while (at != nullptr && (*at == ' ' || *at == '\t')) ++at;
    if (at == nullptr || !ends_line(at)) [[unlikely]] {
      because("expected a time, as a whole number of 64 bits, but found {}", Quoted{rest_of_line(start)});
      return nullptr;
    }
    const TimeReading reading = time_of_number(magnitude, negative, options_.precision);
    if (!reading.ok()) [[unlikely]] {
      because_of_time(reading.problem, rest_of_line(start));
      return nullptr;
    }
    time = reading.time;
    return at;
  }

  /// A bad line's strings may hold line feeds, but a quote that seems to open a later line's string closes none.
  [[nodiscard]] const char* end_of_bad_line() const {
    const char* line_end = find_byte(at_, end_, '\n');
    for (const char* at = at_; (at = find_byte(at + 1, line_end, '"')) < line_end;) {
      const char* quote = at[-1] == '=' ? closing_quote(at + 1) : nullptr;
      if (quote == nullptr || (quote > line_end && quote[-1] == '=')) continue;
      at = quote;
      if (quote > line_end) line_end = find_byte(quote, end_, '\n');
    }
    return line_end;
  }

  CachedMember* last_series_ = nullptr;
  bool is_in_usual_order_ = true;  ///< The last line's sensor was the one that had followed the one before.
  uint64_t time_start_ = 0;
  Digits time_start_digits_{};
  uint64_t inner_lines_ = 0;  ///< Line feeds in the open row's strings.
  std::string text_;
};

}  // namespace

std::unique_ptr<Parser> make_line_parser(const ParseJob& job) { return std::make_unique<LineParser>(job); }

}  // namespace weft
