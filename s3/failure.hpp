#pragma once

#include <stdexcept>
#include <string>

#include "store/model/error.hpp"

namespace weft::s3 {

/// A request failed for good. It is no `Error`, because the store takes one of those for a bad file, and goes on with
/// the next: an outage would pass for damage.
class Failure : public std::runtime_error {
 public:
  Failure(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

}  // namespace weft::s3
