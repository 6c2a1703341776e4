#pragma once

#include <string>

#include "store/model/time.hpp"
#include "store/model/value.hpp"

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

}  // namespace weft
