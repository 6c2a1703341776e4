#pragma once

#include <functional>
#include <vector>

#include "store/local/codec/integers.hpp"

// One column may hold thermometers, meters and switches. Coded as one series, each would pay for the others' ways.

namespace weft {

/// Whether runs are long enough to be looked at one by one, and to pay for a coding of their own.
bool has_long_runs(Runs runs, size_t values);

/// The runs of a series, sorted into kinds.
class Groups {
 public:
  using Encode = std::function<void(unsigned kind, std::span<const uint64_t> values, Runs runs)>;
  using Decode = std::function<void(Runs runs, std::span<uint64_t> values)>;

  /// `kind_of` is asked about each run. The series must outlive this.
  Groups(std::span<const uint64_t> values, Runs runs,
         const std::function<unsigned(std::span<const uint64_t>)>& kind_of);

  /// Those that occur.
  [[nodiscard]] std::span<const unsigned> kinds() const { return kinds_; }
  /// Appends each run's group, and has `encode` append the runs of each group as a series.
  void write(const Encode& encode, ByteWriter& out) const;
  static void read(ByteReader& in, Runs runs, std::span<uint64_t> values, const Decode& decode);

 private:
  std::span<const uint64_t> values_;
  Runs runs_;
  std::vector<unsigned> kinds_;  ///< By group.
  std::vector<uint64_t> group_of_run_;
};

}  // namespace weft
