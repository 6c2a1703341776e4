#pragma once

#include <functional>
#include <span>

#include "store/store.hpp"
#include "store/view/hidden_by_settings.hpp"

// Which cells a delete, or a change of settings, takes away. How they go is each store's own matter.

namespace weft {

using TakeTombstones = std::function<void(Tombstones)>;
/// Gets a chunk, with a flag for each row.
using TakeRows = std::function<void(const Chunk&, std::span<const uint8_t>)>;

/// Hands over the rows that pass a deletion's filters, and counts their cells. Tested columns follow the selected ones.
uint64_t for_each_deleted_row(const CatalogView& view, const Deletion& deletion, const TakeRows& take);
/// The cells that a deletion would take, with those that its summaries stand for.
uint64_t count_deleted(const CatalogView& view, const Deletion& deletion);

/// What would show again under other settings, or an earlier clock. Readings that summaries have replaced would not.
Tombstones all_expired(const CatalogView& view, const TableSettings& settings);
/// Hands over what has to go when settings change, so that what `before` hid stays hidden.
void keep_hidden(const CatalogView& view, const TableSettings& before, const TableSettings& after,
                 const TakeTombstones& take);

}  // namespace weft
