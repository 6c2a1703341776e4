#pragma once

#include <string>

#include "store/local/segment/manifest.hpp"
#include "store/view/catalog_view.hpp"

namespace weft {

/// A `Renaming` that one view's names and settings allow.
struct RenamePlan {
  /// Throws Fault::Invalid if they do not.
  RenamePlan(const CatalogView& view, const Renaming& renaming);

  [[nodiscard]] bool is_of_sensor() const { return names.kind == UnfinishedRename::Kind::Sensor; }

  UnfinishedRename names;
  Selection source;
  bool has_readings_already = false;  ///< Whether the new name has.
};

}  // namespace weft
