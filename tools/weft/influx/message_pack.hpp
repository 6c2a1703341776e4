#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "store/model/value.hpp"

namespace weft {

/// Goes through one whole MessagePack document. Each call takes a value, and throws Fault::Invalid if it is of another
/// type. A copy goes on from the same place.
class MessagePack {
 public:
  /// Takes the document that `bytes` start with, if all of it is there.
  static std::optional<MessagePack> take_from(std::string_view& bytes);

  /// These two return how many entries follow.
  uint32_t array();
  uint32_t map();
  std::string_view text();
  /// A whole number is signed, unless it is too large for that. NaN and the infinities are null.
  Value value();
  int64_t integer();
  void skip();

 private:
  MessagePack(const char* at, const char* end) : at_(at), end_(end) {}
  [[nodiscard]] int next_type() const;

  const char* at_;
  const char* end_;
};

}  // namespace weft
