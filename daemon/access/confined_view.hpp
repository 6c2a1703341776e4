#pragma once

#include <memory>

#include "daemon/access/grant.hpp"
#include "store/table_view.hpp"

namespace weft {

/// `view`, without the sensors that `grant` does not reach. For a tenant it also lacks the columns, attributes, units
/// and families that only those have, and is null if no sensor is left.
std::shared_ptr<const TableView> confined_view(std::shared_ptr<const TableView> view, const Grant& grant);

}  // namespace weft
