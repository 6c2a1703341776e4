#pragma once

#include "store/model/error.hpp"

namespace weft {

/// Runs `look_up`, and returns whether what it asked the store for exists. Other failures are thrown on.
template <typename LookUp>
bool if_found(LookUp look_up) {
  try {
    look_up();
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound) throw;
    return false;
  }
}

}  // namespace weft
