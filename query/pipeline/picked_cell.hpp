#pragma once

#include <string>
#include <tuple>

#include "query/pipeline/aggregate.hpp"
#include "store/table_view.hpp"

namespace weft {

/// A value, with its time and its own copy of any text.
class KeptCell {
 public:
  void keep(Time time, const Value& value) {
    time_ = time;
    type_ = value.type;
    bits_ = value.bits;
    if (type_ == ValueType::String) text_ = value.text;
  }
  [[nodiscard]] Time time() const { return time_; }
  /// Null until one is kept.
  [[nodiscard]] Value value() const {
    return type_ == ValueType::String ? Value::of_string(text_) : Value{type_, bits_, {}};
  }
  [[nodiscard]] size_t heap_bytes() const { return text_.size(); }

 private:
  Time time_ = 0;
  ValueType type_ = ValueType::Null;
  uint64_t bits_ = 0;
  std::string text_;
};

/// The state of `first` and `last`. Of several sensors' cells at one time the greatest wins, and text beats numbers.
template <EdgeRequest::End kEnd>
struct PickedCell : KeptCell {
  static constexpr bool kNewest = kEnd == EdgeRequest::End::Newest;
  static constexpr Aggregate::Input kInput = kNewest ? Aggregate::Input::Newest : Aggregate::Input::Oldest;

  void add(const Cells& cells) {
    const size_t cell = kNewest ? cells.size() - 1 : 0;
    if (loses_to(cells.time(cell), cells.value(cell))) keep(cells.time(cell), cells.value(cell));
  }

 private:
  [[nodiscard]] bool loses_to(Time other_time, const Value& other) const {
    const Value own = value();
    if (own.is_null()) return true;
    if (other_time != time()) return (other_time > time()) == kNewest;
    const auto order = compare(other, own);
    if (std::is_gt(order) || std::is_lt(order)) return std::is_gt(order);
    return std::tie(other.type, other.bits) > std::tie(own.type, own.bits);
  }
};

}  // namespace weft
