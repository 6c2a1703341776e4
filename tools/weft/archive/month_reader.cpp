#include "tools/weft/archive/month_reader.hpp"

#include <algorithm>

#include "columnar/annotations.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft::archive {
namespace {

using columnar::Type;

constexpr size_t kTimeField = 0;
constexpr size_t kSensorField = 1;
constexpr size_t kStepsBetweenPageOuts = 64;

void expect_own(bool holds) {
  if (!holds) fail(Fault::Invalid, "it is not as weft archive wrote it");
}

}  // namespace

MonthReader::MonthReader(ScratchFile* file) : file_(file) {
  if (file == nullptr) return;
  table_ = columnar::open_parquet(file->bytes());
  const std::vector<columnar::Field>& fields = table_->schema().fields;
  const auto notes = columnar::Annotations::in(table_->schema().metadata);
  expect_own(notes && notes->shape == "rows" && fields.size() > kSensorField &&
             fields[kTimeField].type == Type::Timestamp && fields[kSensorField].type == Type::Text);
  for (size_t field = kSensorField + 1; field < fields.size(); ++field) {
    expect_own(fields[field].type <= Type::Text);
    if (const auto overflow = notes->overflows.find(fields[field].name); overflow != notes->overflows.end()) {
      expect_own(!sources_.empty() && fields[sources_.back().field].name == overflow->second.of);
      sources_.back() = {sources_.back().field, field, overflow->second.has_literals};
    } else {
      sources_.push_back({field});
      columns_.push_back(canonical_column(fields[field].name));
    }
  }
  values_.resize(columns_.size());
}

bool MonthReader::next() {
  if (!table_) return false;
  const bool is_first = steps_ == 0;
  if (++row_ >= rows_at_hand_) {
    row_ = 0;
    rows_at_hand_ = table_->next();
    if (++steps_ % kStepsBetweenPageOuts == 0 || rows_at_hand_ == 0) file_->page_out();
    if (rows_at_hand_ == 0) return false;
  }
  const std::string_view sensor = table_->cell(row_, kSensorField).text;
  const Time time = table_->cell(row_, kTimeField).as_int();
  const int order = sensor.compare(sensor_);
  expect_own(is_first || order > 0 || (order == 0 && time > key_.second));
  if (order != 0) sensor_ = sensor;
  key_ = {sensor_, time};
  for (size_t column = 0; column < sources_.size(); ++column) {
    const Source& source = sources_[column];
    Value& value = values_[column] = table_->cell(row_, source.field);
    if (!value.is_null() || !source.overflow) continue;
    value = table_->cell(row_, *source.overflow);
    if (source.has_literals && !value.is_null()) value = columnar::from_literal(value.text);
  }
  return true;
}

bool is_same(const Value& first, const Value& second) {
  if (first.type == second.type) {
    return first.is_null() || (first.type == ValueType::String ? first.text == second.text : first.bits == second.bits);
  }
  const auto is_numeric = [](const Value& value) { return value.is_number() && value.type != ValueType::Bool; };
  return is_numeric(first) && is_numeric(second) && std::is_eq(compare(first, second));
}

}  // namespace weft::archive
