#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>

namespace weft::load {

/// The same sequence of draws on every run.
class Random {
 public:
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  bool chance(double probability) { return between(0, 1) < probability; }
  std::size_t below(std::size_t count) { return engine_() % count; }
  double normal() { return normal_(engine_); }

 private:
  std::mt19937_64 engine_{1};
  std::normal_distribution<double> normal_;
};

/// A random walk that stays within bounds.
struct Walk {
  double position;
  double low;
  double high;

  double move(double step) { return position = std::clamp(position + step, low, high); }
};

/// Cuts `value` to whole 1/`parts`, as a device with that resolution reports it.
inline double cut(double value, double parts) { return std::trunc(value * parts) / parts; }

}  // namespace weft::load
