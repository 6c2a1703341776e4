#pragma once

#include <string_view>

#include "store/model/error.hpp"

namespace weft {

/// What `work` returns. Its errors come to start with `culprit`, such as a parameter's name.
template <typename Work>
auto blaming(std::string_view culprit, Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", culprit, error.what());
  }
}

}  // namespace weft
