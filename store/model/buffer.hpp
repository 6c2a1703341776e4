#pragma once

#include <vector>

#include <boost/core/noinit_adaptor.hpp>

namespace weft {

/// A vector whose `resize` leaves new elements unset, for arrays that are about to be filled.
template <typename T>
using Buffer = std::vector<T, boost::noinit_adaptor<std::allocator<T>>>;

}  // namespace weft
