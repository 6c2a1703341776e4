#pragma once

#include <memory>

#include "daemon/forward/journal.hpp"

namespace weft::forward {

/// `store`, with all that is to be forwarded noted in `journal` as having come by `via`. Both must outlive it.
std::unique_ptr<Store> recording_store(Store& store, Journal& journal, Via via);

}  // namespace weft::forward
