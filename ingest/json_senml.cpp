#include <cmath>

#include "ingest/json_parser.hpp"

namespace weft {
namespace {

/// RFC 8428: a smaller time counts from now.
constexpr Time kFirstAbsoluteTime = (Time{1} << 28U) * kSecond;
constexpr double kNewestVersion = 10;

const Value* find(std::span<const JsonField> fields, std::string_view label) {
  for (const JsonField& field : fields) {
    if (field.key->path == label) return &field.value;
  }
  return nullptr;
}

/// What is wrong with a field, or null.
const char* problem_of(const JsonField& field) {
  const std::string_view label = field.key->path;
  const ValueType type = field.value.type;
  if (label.ends_with('_')) return "must be understood, and is not known";
  if (label == "bn" || label == "n" || label == "vs" || label == "vd") {
    return type == ValueType::String ? nullptr : "must be a string";
  }
  if (label == "vb") return type == ValueType::Bool ? nullptr : "must be true or false";
  for (const std::string_view numeric : {"bt", "t", "bv", "v", "bs", "s", "bver"}) {
    if (label == numeric && (type == ValueType::String || type == ValueType::Bool)) return "must be a number";
  }
  return label == "bver" && field.value.to_double() > kNewestVersion ? "is newer than version 10" : nullptr;
}

Value with_base(const Value& value, std::optional<double> base) {
  if (value.is_null() || !base || *base == 0) return {value.type, value.bits, {}};
  const double sum = *base + value.to_double();
  return std::isfinite(sum) ? Value::of_float(sum) : Value();
}

TimeReading seconds_in(const Value* value) {
  return value == nullptr || value->is_null() ? TimeReading() : read_time(value->text, {0, kSecond, {}});
}

}  // namespace

bool JsonParser::looks_like_senml(Fields fields) const {
  if (!options_.detects_senml || !array_.open || document_) return false;
  if (find(fields, "bn") != nullptr) return true;
  const Value* name = find(fields, "n");
  const bool has_value = find(fields, "v") != nullptr || find(fields, "vs") != nullptr || find(fields, "vb") != nullptr;
  const Roles roles = roles_in(fields);
  return name != nullptr && name->type == ValueType::String && has_value && roles.sensor == Roles::Parts{} &&
         roles.time == Roles::Parts{};
}

bool JsonParser::add_senml(Fields fields, uint64_t line) {
  for (const JsonField& field : fields) {
    if (const char* problem = problem_of(field)) return because("SenML field {} {}", Quoted{field.key->path}, problem);
  }
  SenmlBase& base = *senml_;
  if (const Value* name = find(fields, "bn")) base.name = name->text;
  if (const Value* value = find(fields, "bv")) base.value = value->to_double();
  if (const Value* sum = find(fields, "bs")) base.sum = sum->to_double();
  if (const Value* time = find(fields, "bt")) base.time = seconds_in(time);
  const TimeReading offset = seconds_in(find(fields, "t"));
  Time sum_of_times = 0;
  if (!base.time.ok() || !offset.ok() || __builtin_add_overflow(base.time.time, offset.time, &sum_of_times)) {
    return because("the SenML time is out of range; bt and t are in seconds");
  }
  std::optional<Time> time;
  if (sum_of_times != 0) time = shifted(sum_of_times, sum_of_times < kFirstAbsoluteTime ? time_context().now : 0);

  std::optional<Value> value;
  if (const Value* number = find(fields, "v")) value = with_base(*number, base.value);
  for (const std::string_view label : {"vs", "vb", "vd"}) {
    if (const Value* other = find(fields, label)) value = *other;
  }
  const Value* sum = find(fields, "s");
  const Value* name = find(fields, "n");
  if (!value && sum == nullptr) {
    return name == nullptr || because("the SenML record has no value: none of v, vs, vb, vd and s");
  }

  std::string_view column = name == nullptr ? "" : name->text;
  auto id = base.name && !base.name->empty() ? *base.name : default_sensor();
  if (!id && column.empty()) return because("the SenML record has no name; give it bn or n, or add sensor=ID");
  if (!id) id = std::exchange(column, "");
  if (column.empty()) column = options_.column;
  CachedMember* sensor = names_->sensor(*table_, *id);
  if (sensor == nullptr) return because_of_name();
  if (value && !add_cell(*table_, column, *value)) return false;
  if (sum != nullptr &&
      !add_cell(*table_, column_.assign(column).append(value ? ".sum" : ""), with_base(*sum, base.sum))) {
    return false;
  }
  accept(names_->sensor_slot(*sensor), time, line);
  return true;
}

}  // namespace weft
