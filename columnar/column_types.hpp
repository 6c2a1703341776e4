#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "columnar/schema.hpp"
#include "store/model/value.hpp"

namespace weft::columnar {

/// Finds the one type of a field whose cells may have several. Numbers rank before bools, and those before text.
/// Mixed numbers are floats. A cell that the type cannot hold exactly overflows to a field of text.
class TypesSeen {
 public:
  void note(ValueType type, uint64_t bits) { note(type, std::span(&bits, 1)); }
  /// Cells of one type.
  void note(ValueType type, std::span<const uint64_t> bits) {
    types_ |= flag(type);
    if ((type == ValueType::Int || type == ValueType::Uint) && fit_floats_) fit_floats_ = fit_floats(type, bits);
  }

  /// Float, if it has seen no cell.
  [[nodiscard]] ValueType value_type() const;
  [[nodiscard]] Type type() const;
  [[nodiscard]] bool has_overflow() const { return has_literals() || overflows(ValueType::String); }
  /// Whether any integers or bools overflow.
  [[nodiscard]] bool has_literals() const;

 private:
  static constexpr unsigned flag(ValueType type) { return 1U << static_cast<unsigned>(type); }
  static bool fit_floats(ValueType type, std::span<const uint64_t> bits);
  [[nodiscard]] bool overflows(ValueType type) const { return (types_ & flag(type)) != 0 && value_type() != type; }

  unsigned types_ = 0;
  bool fit_floats_ = true;  ///< Whether floats hold all the integers exactly.
};

/// An integer's bits as a float's, if that is the same number.
std::optional<uint64_t> as_exact_float(const Value& value);

}  // namespace weft::columnar
