#include <algorithm>

#include "ingest/json/parser.hpp"
#include "ingest/text/number.hpp"

namespace weft {
namespace {

[[gnu::always_inline]] inline Value cell_of(const JsonField& field) {
  if (field.value.type != ValueType::String) return {field.value.type, field.value.bits, {}};
  if (!field.key->numeric) return field.value;
  const std::string_view text = trimmed(field.value.text);
  return text.empty() ? Value() : number_in(text).value_or(field.value);
}

/// Whether a value can be an id, a name or a time.
bool is_text(const Value& value) { return !value.is_null() && value.type != ValueType::Bool; }

}  // namespace

const JsonField*& JsonParser::Roles::holder(const KeyClaim& claim) {
  if (claim.role == KeyRole::Sensor) return sensor[claim.part];
  if (claim.role == KeyRole::Timestamp) return time[claim.part];
  return claim.role == KeyRole::Column ? column : value;
}

JsonParser::Roles JsonParser::roles_in(Fields fields) {
  Roles roles;
  for (const JsonField& field : fields) {
    const KeyClaim& claim = field.key->claim;
    if (claim.role == KeyRole::Plain || claim.role >= KeyRole::PairName) continue;
    if (claim.role != KeyRole::Value &&
        (claim.role == KeyRole::Timestamp ? field.value.is_null() : !is_text(field.value)))
      continue;
    const JsonField*& holder = roles.holder(claim);
    if (holder == nullptr || claim.rank <= holder->key->claim.rank) holder = &field;
  }
  if (roles.column == nullptr || roles.value == nullptr) roles.column = roles.value = nullptr;
  return roles;
}

std::optional<std::string_view> JsonParser::joined(const Roles::Parts& parts, char mark) {
  std::optional<std::string_view> text;
  for (const JsonField* part : parts) {
    if (part == nullptr) continue;
    if (text && text->data() != joined_.data()) joined_ = *text;
    text = text ? joined_.append(1, mark).append(part->value.text) : part->value.text;
  }
  return text;
}

bool JsonParser::read_time(const Roles& roles, std::optional<Time>& time) {
  const auto text = joined(roles.time, ' ');
  if (!text) return true;
  for (size_t part = 0; part < options_.keys.time.size(); ++part) {
    if (roles.time[part] == nullptr)
      return because("part of the time is missing: {}", Quoted{options_.keys.time[part]});
  }
  if (roles.time[0]->value.type == ValueType::Bool) {
    return because_of_time(TimeProblem::NotATime, roles.time[0]->value.bits != 0 ? "true" : "false");
  }
  TimeReading reading;
  uint64_t number = 0;
  if (!options_.time_format.empty()) {
    if (!time_format_) time_format_.emplace(options_.time_format, options_.zone);
    reading = time_format_->read(*text);
  } else if (roles.time[1] == nullptr && roles.time[0]->value.type != ValueType::String && !text->empty() &&
             read_all_digits(*text, number)) {
    reading = time_of_number(number, false, options_.precision);
  } else {
    reading = weft::read_time(*text, time_context());
  }
  if (!reading.ok()) return because_of_time(reading.problem, *text);
  time = reading.time;
  return true;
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

bool JsonParser::add_cells(Fields fields, Roles& roles) {
  const JsonField* half_of_pair = nullptr;
  for (const JsonField& field : fields) {
    const KeyClaim& claim = field.key->claim;
    if (claim.role < KeyRole::PairName) {
      if ((claim.role == KeyRole::Plain || roles.holder(claim) != &field) && !add_plain_cell(field)) return false;
    } else if (half_of_pair != nullptr && half_of_pair->key->parent == field.key->parent &&
               half_of_pair->key != field.key) {
      const JsonField& name = claim.role == KeyRole::PairName ? field : *half_of_pair;
      const JsonField& value = claim.role == KeyRole::PairName ? *half_of_pair : field;
      if (!add_cell(*table_, name.value.text, cell_of(value))) return false;
    } else {
      half_of_pair = &field;
    }
  }
  return roles.column == nullptr || add_cell(*table_, roles.column->value.text, cell_of(*roles.value));
}

bool JsonParser::add_reading(Fields fields, uint64_t line) {
  Roles roles = roles_in(fields);
  // A topic that names the sensor outranks keys that only might.
  if (!origin_.topic.sensor.empty() && options_.keys.sensor.empty()) roles.sensor = {};

  std::optional<Time> time;
  if (!read_time(roles, time)) return false;
  if (!time && document_) {
    if (document_->time_is_bad) return because("the reading has no time, and its document's cannot be read");
    time = document_->time;
  }
  if (!time) {
    const auto timed = std::ranges::find_if(fields, [](const JsonField& field) { return field.key->dates_an_element; });
    if (timed != fields.end()) {
      const std::string_view path = timed->key->parent->parent->path;
      return because("the document has no time, but holds timed objects in {}; to read those, add records={}",
                     Quoted{path}, name_problem(path, options_.limits.name_bytes) ? "PATH" : path);
    }
  }

  auto id = joined(roles.sensor, '/');
  if (!id && document_) id = document_->sensor;
  if (!id) id = default_sensor();
  if (!id && options_.keys.sensor.empty()) return because("the reading has no sensor; {}", kNoSensorAdvice);
  if (!id)
    return because("the reading has no sensor at {}; check sensor_key, or add sensor=ID",
                   Quoted{options_.keys.sensor[0]});
  CachedMember* sensor = names_->sensor(*table_, *id);
  if (sensor == nullptr) return because_of_name();

  if (!add_cells(fields, roles)) return false;
  if (batch_->open_fields().empty() && skipped_cells_ == 0 && options_.keys.keep.empty()) {
    return because("the reading has no values, only its sensor and time");
  }
  accept(names_->sensor_slot(*sensor), time, line);
  return true;
}

}  // namespace weft
