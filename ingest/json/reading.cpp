#include <algorithm>

#include "ingest/csv/dates.hpp"
#include "ingest/json/parser.hpp"
#include "ingest/text/counted_time.hpp"
#include "ingest/text/number.hpp"

// JsonParser's second half: from a record's fields to a row.

namespace weft {
namespace {

[[gnu::always_inline]] inline Value cell_of(const JsonField& field) {
  if (field.value.type != ValueType::String) return {field.value.type, field.value.bits, {}};
  if (!field.key->numeric) return field.value;
  const std::string_view text = trimmed(field.value.text);
  return text.empty() ? Value() : number_in(text).value_or(field.value);
}

bool has_role(std::span<const JsonField> fields, KeyRole role) {
  return std::ranges::any_of(fields, [&](const JsonField& field) { return field.key->claim.role == role; });
}

bool holds_time(const JsonField& field) { return looks_like_time(field.value.text); }

bool could_be_id(const JsonField& field) {
  const std::string name = lower_case(field.key->key.text);
  return (field.value.type == ValueType::String && !holds_time(field)) || name == "id" || name.ends_with("_id");
}

std::string likely_keys_in(std::span<const JsonField> fields, bool (*test)(const JsonField&)) {
  std::vector<KeySample> keys;
  for (const JsonField& field : fields) keys.push_back({field.key->path, test(field)});
  return likely_keys(keys);
}

}  // namespace

bool JsonParser::because_of_absent_key(std::string_view parameter, std::string_view key, Fields fields) {
  if (!wants_reasons()) return false;
  std::vector<std::string_view> paths;
  for (const JsonField& field : fields) paths.push_back(field.key->path);
  const std::string near = suggestion(key, paths);
  return because("the reading has no key {} for {}{}", Quoted{key}, parameter,
                 near.empty() ? likely_keys_in(fields, [](const JsonField&) { return false; }) : near);
}

std::optional<std::string_view> JsonParser::joined(const JsonRoles::Parts& parts, char mark) {
  std::optional<std::string_view> text;
  for (const JsonField* part : parts) {
    if (part == nullptr) continue;
    if (text && text->data() != joined_.data()) joined_ = *text;
    text = text ? joined_.append(1, mark).append(part->value.text) : part->value.text;
  }
  return text;
}

std::optional<std::string_view> JsonParser::sensor_in(const JsonRoles& roles) {
  if (options_.keys.sensor.size() > 1) return joined(roles.sensor, '/');
  return roles.sensor[0] == nullptr ? std::nullopt : std::optional(roles.sensor[0]->value.text);
}

std::string_view JsonParser::sensor_named_by(Fields fields) {
  if (kind_ == Kind::Senml) return pack_.base_name();
  if (!origin_.topic.sensor.empty() && options_.keys.sensor.empty()) return {};
  if (const auto id = sensor_in(JsonRoles(fields))) return *id;
  return document_ && document_->sensor ? *document_->sensor : std::string_view();
}

bool JsonParser::read_time(const JsonRoles& roles, std::optional<Time>& time) {
  if (options_.keys.time.size() <= 1) return roles.time[0] == nullptr || read_time(roles.time[0]->value, time);
  const auto text = joined(roles.time, ' ');
  for (size_t part = 0; text && part < options_.keys.time.size(); ++part) {
    if (roles.time[part] == nullptr)
      return because("part of the time is missing: {}", Quoted{options_.keys.time[part]});
  }
  return !text || read_time(Value::of_string(*text), time);
}

bool JsonParser::read_time(const Value& value, std::optional<Time>& time) {
  if (value.type == ValueType::Bool) return because_of_time(TimeProblem::NotATime, value.bits != 0 ? "true" : "false");
  TimeReading reading;
  if (!options_.time_format.empty()) {
    if (!time_format_) time_format_.emplace(options_.time_format, options_.zone);
    reading = time_format_->read(value.text);
  } else if (const auto counted =
                 value.type == ValueType::String ? std::nullopt : counted_time_in(value.text, options_.precision)) {
    reading = *counted;
  } else {
    reading = weft::read_time(value.text, time_context());
  }
  if (!reading.ok()) return because_of_time(reading.problem, value.text);
  // A date without marks, taken as a count, lands in the 1970s.
  constexpr Time kYear1980 = 315'532'800 * kSecond;
  if (reading.time < kYear1980 && !options_.precision && !time_format_) [[unlikely]] {
    if (const auto format = packed_date_format(value.text)) {
      return because("time {} could be a date without marks, or a number; add time_format={}, or precision",
                     Quoted{value.text}, *format);
    }
  }
  time = reading.time;
  repeat_seconds_ = reading.repeat_seconds;
  return true;
}

/// Leaves `time` empty for a reading that is to be dated on arrival, and fails for one that should have had its own.
bool JsonParser::find_time_of_untimed(Fields fields, std::optional<Time>& time) {
  if (document_) {
    if (document_->time_is_bad) return because("the reading has no time, and its document's cannot be read");
    time = document_->time;
    if (time) return true;
  }
  // A schedule's steps have times too, but of the day.
  const auto timed = std::ranges::find_if(fields, [&](const JsonField& field) {
    if (!field.key->dates_an_element) return false;
    std::optional<Time> own;
    return holds_time(field) || read_time(field.value, own);
  });
  if (timed != fields.end()) {
    const std::string_view path = timed->key->parent->parent->path;
    return because("the document has no time, but holds timed objects in {}; to read those, add records={}",
                   Quoted{path}, name_problem(path, options_.limits.name_bytes) ? "PATH" : path);
  }
  if (has_role(fields, KeyRole::Timestamp)) return true;
  if (!options_.keys.time.empty()) return because_of_absent_key("time_key", options_.keys.time[0], fields);
  if (options_.refuses_untimed != true) return true;
  return wants_reasons() && because("the reading has no time{}; name its key with time_key=KEY, or {}",
                                    likely_keys_in(fields, holds_time), kUntimedAdvice);
}

CachedMember* JsonParser::find_sensor(Fields fields, const JsonRoles& roles) {
  auto id = sensor_in(roles);
  if (!id && document_) id = document_->sensor;
  if (!id) id = default_sensor();
  if (id) return sensor_named(*table_, *id);
  if (!wants_reasons()) return nullptr;
  const std::string likely = likely_keys_in(fields, could_be_id);
  if (options_.keys.sensor.empty()) {
    because("the reading has no sensor{}; {}", likely, kNoSensorAdvice);
  } else {
    because("the reading has no sensor at {}{}; check sensor_key, or add sensor=ID", Quoted{options_.keys.sensor[0]},
            likely);
  }
  return nullptr;
}

/// For a reading that is not narrow. As in CSV, `column_key` says that each must be, and `value_key` that it has that.
bool JsonParser::may_be_wide(Fields fields) {
  const KeyOptions& keys = options_.keys;
  if (keys.column.empty() && keys.value.empty()) [[likely]] {
    return true;
  }
  if (!has_role(fields, KeyRole::Value)) {
    return because_of_absent_key("value_key", keys.value.empty() ? "value" : keys.value, fields);
  }
  if (keys.column.empty()) return true;
  return has_role(fields, KeyRole::Column) ? because("{} does not hold a column's name", Quoted{keys.column})
                                           : because_of_absent_key("column_key", keys.column, fields);
}

/// For a reading with no cell. A device may well send a message with nothing to keep, but `keep` must fit it.
bool JsonParser::may_be_empty(Fields fields) {
  if (options_.keys.keep.empty()) return because("the reading has no values, only its sensor and time");
  const auto is_kept = [&](const JsonField& field) { return is_listed(field.key->path, options_.keys.keep); };
  return std::ranges::any_of(fields, is_kept) || because_of_absent_key("keep", options_.keys.keep[0], fields);
}

[[gnu::always_inline]] inline bool JsonParser::add_plain_cell(const JsonField& field) {
  JsonKey& key = *field.key;
  if (!key.kept) return true;
  if (!origin_.topic.column.empty()) [[unlikely]] {
    column_.assign(origin_.topic.column).append(".").append(*column_of(key.path, options_.keys));
    return add_cell(*table_, column_, cell_of(field));
  }
  if (key.column == nullptr) [[unlikely]] {
    key.column = names_->column(*table_, *column_of(key.path, options_.keys));
    if (key.column == nullptr) return because_of_name();
  }
  return add_cell(names_->column_slot(*key.column), cell_of(field));
}

bool JsonParser::add_cells(Fields fields, JsonRoles& roles) {
  const JsonField* first_half = nullptr;
  for (const JsonField& field : fields) {
    const KeyRole role = field.key->claim.role;
    if (!is_half_of_pair(role)) {
      if (!roles.includes(field) && !add_plain_cell(field)) return false;
    } else if (first_half != nullptr && first_half->key->parent == field.key->parent && first_half->key != field.key) {
      const JsonField& name = role == KeyRole::PairName ? field : *first_half;
      const JsonField& value = role == KeyRole::PairName ? *first_half : field;
      if (!add_cell(*table_, name.value.text, cell_of(value))) return false;
    } else {
      first_half = &field;
    }
  }
  return roles.column == nullptr ? may_be_wide(fields)
                                 : add_cell(*table_, roles.column->value.text, cell_of(*roles.value));
}

bool JsonParser::add_reading(Fields fields, uint64_t line) {
  JsonRoles roles(fields);
  // A topic that names the sensor outranks keys that only might.
  if (!origin_.topic.sensor.empty() && options_.keys.sensor.empty()) roles.sensor = {};

  std::optional<Time> time;
  if (!read_time(roles, time)) return false;
  const bool is_on_local_clock = is_local_ && time;
  if (!time && !find_time_of_untimed(fields, time)) return false;
  CachedMember* sensor = find_sensor(fields, roles);
  if (sensor == nullptr || !add_cells(fields, roles)) return false;
  if (batch_->open_fields().empty() && skipped_cells_ == 0 && !may_be_empty(fields)) return false;
  if (is_on_local_clock) [[unlikely]] {
    const std::string_view column = roles.column == nullptr ? "" : roles.column->value.text;
    time = local_time_of({*time, repeat_seconds_}, sensor->name, column);
  }
  accept(names_->sensor_slot(*sensor), time, line);
  return true;
}

bool JsonParser::looks_like_senml(Fields fields) const {
  if (!options_.detects_senml || !array_.open || document_) return false;
  if (has_senml_base_name(fields)) return true;
  const JsonRoles roles(fields);
  return has_senml_name_and_value(fields) && roles.sensor == JsonRoles::Parts{} && roles.time == JsonRoles::Parts{};
}

bool JsonParser::add_senml(Fields fields, uint64_t line) {
  SenmlRecord record;
  if (const SenmlProblem problem = pack_.resolve(fields, record); problem.words != nullptr) {
    return because("SenML field {} {}", Quoted{problem.label}, problem.words);
  }
  if (!record.value && !record.sum) {
    return !record.name || because("the SenML record has no value: none of v, vs, vb, vd and s");
  }
  if (pass_ == Pass::Survey) {
    units_->see(packs_, record);
    return true;
  }
  if (record.time && record.counts_from_now && options_.refuses_untimed == true) {
    return because("the SenML record's time counts from now; {}", kUntimedAdvice);
  }
  std::string_view column = record.name.value_or("");
  auto id = record.base_name.empty() ? default_sensor() : record.base_name;
  if (!id && column.empty()) return because("the SenML record has no name; give it bn or n, or add sensor=ID");
  if (!id) id = std::exchange(column, "");
  // Sensors that measure different things share the column of the nameless.
  bool has_one_unit = !column.empty();
  if (column.empty()) column = options_.column;
  if (units_ != nullptr && !record.unit.empty() && units_->is_mixed(packs_, record)) {
    column = joined_.assign(column).append(".").append(record.unit);
    has_one_unit = true;
  }
  CachedMember* sensor = sensor_named(*table_, *id);
  if (sensor == nullptr) return false;

  if (record.value && !add_cell(*table_, column, *record.value)) return false;
  if (has_one_unit && !batch_->open_fields().empty()) batch_->add_unit(batch_->open_fields()[0].column(), record.unit);
  if (record.sum && !add_cell(*table_, column_.assign(column).append(record.value ? ".sum" : ""), *record.sum)) {
    return false;
  }
  if (record.time && record.counts_from_now) record.time = shifted(*record.time, time_context().now);
  accept(names_->sensor_slot(*sensor), record.time, line);
  return true;
}

}  // namespace weft
