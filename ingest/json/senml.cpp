#include <cmath>

#include "ingest/json/parser.hpp"
#include "ingest/text/number.hpp"

namespace weft {
namespace {

/// RFC 8428: a smaller time counts from now.
constexpr Time kFirstAbsoluteTime = (Time{1} << 28U) * kSecond;
constexpr double kNewestVersion = 10;

/// The fields that a record has, by their labels in RFC 8428.
struct Record {
  const Value* bn = nullptr;
  const Value* n = nullptr;
  const Value* bt = nullptr;
  const Value* t = nullptr;
  const Value* bv = nullptr;
  const Value* v = nullptr;
  const Value* bs = nullptr;
  const Value* s = nullptr;
  const Value* text = nullptr;  ///< `vs` or `vd`.
  const Value* vb = nullptr;

  std::string_view culprit;
  const char* problem = nullptr;

  explicit Record(std::span<const JsonField> fields) {
    for (const JsonField& field : fields) {
      if (const char* found = take(field.key->path, field.value)) {
        culprit = field.key->path;
        problem = found;
      }
    }
  }

 private:
  /// Returns what is wrong with the field, or null.
  const char* take(std::string_view label, const Value& value) {
    const auto number = [&](const Value*& place) {
      place = &value;
      return value.type == ValueType::String || value.type == ValueType::Bool ? "must be a number" : nullptr;
    };
    const auto string = [&](const Value*& place) {
      place = &value;
      return value.type == ValueType::String ? nullptr : "must be a string";
    };
    if (label == "n") return string(n);
    if (label == "v") return number(v);
    if (label == "t") return number(t);
    if (label == "s") return number(s);
    if (label == "bn") return string(bn);
    if (label == "bt") return number(bt);
    if (label == "bv") return number(bv);
    if (label == "bs") return number(bs);
    if (label == "vs" || label == "vd") return string(text);
    if (label == "vb") {
      vb = &value;
      return value.type == ValueType::Bool ? nullptr : "must be true or false";
    }
    if (label == "bver" && value.to_double() > kNewestVersion) return "is newer than version 10";
    return label.ends_with('_') ? "must be understood, and is not known" : nullptr;
  }
};

Value with_base(const Value& value, std::optional<double> base) {
  if (value.is_null() || !base || *base == 0) return {value.type, value.bits, {}};
  const double sum = *base + value.to_double();
  return std::isfinite(sum) ? Value::of_float(sum) : Value();
}

TimeReading seconds_in(const Value* value) {
  if (value == nullptr || value->is_null()) return {};
  if (uint64_t whole = 0; read_all_digits(value->text, whole)) return time_of_number(whole, false, kSecond);
  return read_time(value->text, {0, kSecond, {}});
}

}  // namespace

bool JsonParser::looks_like_senml(Fields fields) const {
  if (!options_.detects_senml || !array_.open || document_) return false;
  const Record record(fields);
  if (record.bn != nullptr) return true;
  const bool has_value = record.v != nullptr || record.text != nullptr || record.vb != nullptr;
  const Roles roles = roles_in(fields);
  return record.n != nullptr && record.n->type == ValueType::String && has_value && roles.sensor == Roles::Parts{} &&
         roles.time == Roles::Parts{};
}

bool JsonParser::add_senml(Fields fields, uint64_t line) {
  const Record record(fields);
  if (record.problem != nullptr) return because("SenML field {} {}", Quoted{record.culprit}, record.problem);
  SenmlBase& base = *senml_;
  if (record.bn != nullptr) base.name = record.bn->text;
  if (record.bv != nullptr) base.value = record.bv->to_double();
  if (record.bs != nullptr) base.sum = record.bs->to_double();
  if (record.bt != nullptr) base.time = seconds_in(record.bt);
  const TimeReading offset = seconds_in(record.t);
  Time sum_of_times = 0;
  if (!base.time.ok() || !offset.ok() || __builtin_add_overflow(base.time.time, offset.time, &sum_of_times)) {
    return because("the SenML time is out of range; bt and t are in seconds");
  }
  std::optional<Time> time;
  if (sum_of_times != 0) time = shifted(sum_of_times, sum_of_times < kFirstAbsoluteTime ? time_context().now : 0);

  std::optional<Value> value;
  if (record.v != nullptr) value = with_base(*record.v, base.value);
  if (record.text != nullptr) value = *record.text;
  if (record.vb != nullptr) value = *record.vb;
  const Value* sum = record.s;
  const Value* name = record.n;
  if (!value && sum == nullptr) {
    return name == nullptr || because("the SenML record has no value: none of v, vs, vb, vd and s");
  }

  std::string_view column = name == nullptr ? "" : name->text;
  auto id = base.name && !base.name->empty() ? std::optional<std::string_view>(*base.name) : default_sensor();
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
