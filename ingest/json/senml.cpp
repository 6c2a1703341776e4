#include "ingest/json/senml.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "ingest/text/counted_time.hpp"

namespace weft {
namespace {

/// RFC 8428: a smaller time counts from now.
constexpr Time kFirstAbsoluteTime = (Time{1} << 28U) * kSecond;
constexpr double kNewestVersion = 10;
constexpr std::array<std::string_view, 4> kBaseLabels{"bn", "bt", "bv", "bs"};

/// The sound fields that a record has, by their labels in RFC 8428.
struct Labelled {
  const Value* bn = nullptr;
  const Value* n = nullptr;
  const Value* bu = nullptr;
  const Value* u = nullptr;
  const Value* bt = nullptr;
  const Value* t = nullptr;
  const Value* bv = nullptr;
  const Value* v = nullptr;
  const Value* bs = nullptr;
  const Value* s = nullptr;
  const Value* text = nullptr;  ///< `vs` or `vd`.
  const Value* vb = nullptr;

  /// Returns what is wrong with the field, or null.
  const char* take(std::string_view label, const Value& value) {
    const auto put = [&](const Value*& place, bool fits, const char* problem) {
      if (fits) place = &value;
      return fits ? nullptr : problem;
    };
    const auto number = [&](const Value*& place) {
      return put(place, value.type != ValueType::String && value.type != ValueType::Bool, "must be a number");
    };
    const auto string = [&](const Value*& place) {
      return put(place, value.type == ValueType::String, "must be a string");
    };
    if (label == "n") return string(n);
    if (label == "v") return number(v);
    if (label == "t") return number(t);
    if (label == "s") return number(s);
    if (label == "bn") return string(bn);
    if (label == "bt") return number(bt);
    if (label == "bv") return number(bv);
    if (label == "bs") return number(bs);
    if (label == "u" && value.type == ValueType::String) u = &value;
    if (label == "bu" && value.type == ValueType::String) bu = &value;
    if (label == "vs" || label == "vd") return string(text);
    if (label == "vb") return put(vb, value.type == ValueType::Bool, "must be true or false");
    if (label == "bver" && value.to_double() > kNewestVersion) return "is newer than version 10";
    return label.ends_with('_') ? "must be understood, and is not known" : nullptr;
  }
};

Value with_base(const Value& value, double base) {
  if (value.is_null() || base == 0) return {value.type, value.bits, {}};
  const double sum = base + value.to_double();
  return std::isfinite(sum) ? Value::of_float(sum) : Value();
}

TimeReading seconds_in(const Value* value) {
  if (value == nullptr || value->is_null()) return {};
  if (const auto counted = counted_time_in(value->text, kSecond)) return *counted;
  return read_time(value->text, {0, kSecond, {}});
}

bool has_label(std::span<const JsonField> fields, std::string_view label) {
  return std::ranges::any_of(fields, [&](const JsonField& field) { return field.key->path == label; });
}

uint64_t name_hash(uint64_t pack, const SenmlRecord& record) {
  return hash_text(record.name.value_or(""), hash_text(record.base_name, pack));
}

}  // namespace

void SenmlPack::lose_base(std::string_view label) {
  const auto* base = std::ranges::find(kBaseLabels, label);
  if (base != kBaseLabels.end() && std::ranges::count(lost_labels_, label) == 0) lost_labels_.push_back(*base);
}

void SenmlPack::skip(std::string_view text) {
  for (const std::string_view label : kBaseLabels) {
    if (text.find(fmt::format("\"{}\"", label)) != std::string_view::npos) lose_base(label);
  }
}

SenmlProblem SenmlPack::resolve(std::span<const JsonField> fields, SenmlRecord& record) {
  Labelled own;
  SenmlProblem problem;
  for (const JsonField& field : fields) {
    if (const char* words = own.take(field.key->path, field.value)) {
      problem = {field.key->path, words};
      lose_base(problem.label);
    } else if (!lost_labels_.empty()) {
      std::erase(lost_labels_, field.key->path);
    }
  }
  // Even a record that is refused sets these, or those that follow would go to the sensor and time before it.
  if (own.bn != nullptr) base_name_ = own.bn->text;
  if (own.bu != nullptr) base_unit_ = own.bu->text;
  if (own.bt != nullptr) base_time_ = seconds_in(own.bt);
  if (own.bv != nullptr) base_value_ = own.bv->to_double();
  if (own.bs != nullptr) base_sum_ = own.bs->to_double();
  if (problem.words != nullptr) return problem;
  if (!lost_labels_.empty()) return {lost_labels_[0], "is not known, since the record that set it cannot be read"};

  const TimeReading offset = seconds_in(own.t);
  Time time = 0;
  if (!base_time_.ok() || !offset.ok() || __builtin_add_overflow(base_time_.time, offset.time, &time)) {
    return {base_time_.ok() ? "t" : "bt", "is out of range; times are in seconds"};
  }
  if (time != 0) record.time = time;
  record.counts_from_now = time < kFirstAbsoluteTime;
  record.base_name = base_name_;
  record.unit = own.u == nullptr ? std::string_view(base_unit_) : own.u->text;
  if (own.n != nullptr) record.name = own.n->text;
  if (own.v != nullptr) record.value = with_base(*own.v, base_value_);
  if (own.text != nullptr) record.value = *own.text;
  if (own.vb != nullptr) record.value = *own.vb;
  if (own.s != nullptr) record.sum = with_base(*own.s, base_sum_);
  return {};
}

void SenmlUnits::see(uint64_t pack, const SenmlRecord& record) {
  if (std::exchange(pack_, pack) != pack) first_units_ = HashMap<uint64_t>(first_units_.get_allocator());
  const uint64_t name = name_hash(pack, record);
  const uint64_t unit = hash_text(record.unit);
  if (first_units_.try_emplace(name, unit).first->second != unit) mixed_.insert(name);
}

bool SenmlUnits::is_mixed(uint64_t pack, const SenmlRecord& record) const {
  return !mixed_.empty() && mixed_.contains(name_hash(pack, record));
}

bool has_senml_base_name(std::span<const JsonField> fields) { return has_label(fields, "bn"); }

bool has_senml_name_and_value(std::span<const JsonField> fields) {
  Labelled own;
  for (const JsonField& field : fields) own.take(field.key->path, field.value);
  return own.n != nullptr && (has_label(fields, "v") || own.text != nullptr || own.vb != nullptr);
}

}  // namespace weft
