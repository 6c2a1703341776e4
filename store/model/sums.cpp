#include "store/model/sums.hpp"

namespace weft {

void Deviation::add(ValueType type, std::span<const uint64_t> cells) {
  if (type == ValueType::String || cells.empty()) return;
  const auto is_plain = [&](uint64_t bits) { return is_moderate(Value{type, bits, {}}); };
  if (!std::ranges::all_of(cells, is_plain)) {
    for (const uint64_t bits : cells) add(1, Value{type, bits, {}}.to_long_double(), 0, 0);
    return;
  }
  const double first = Value{type, cells[0], {}}.to_double();
  CarefulSum<double> sum;
  CarefulSum<double> squares;
  for (const uint64_t bits : cells.subspan(1)) {
    const double number = Value{type, bits, {}}.to_double();
    const double distance = number - first;
    const double rest = sum_error(number, -first);
    sum.add(distance);
    sum.add_error(rest);
    squares.add(distance * distance);
    squares.add_error(product_error(distance, distance) + 2 * distance * rest);
  }
  const long double offset = sum.total() / cells.size();
  add(cells.size(), first, offset, squares.total() - sum.total() * offset);
}

}  // namespace weft
