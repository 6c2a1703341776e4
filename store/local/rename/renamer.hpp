#pragma once

#include "store/local/rename/rename_plan.hpp"
#include "store/local/rename/renamed_copy.hpp"
#include "store/local/upkeep/eraser.hpp"

namespace weft {

/// Blocks are sorted by name, so a rename is a copy. One change of the manifest brings that in, and a tombstone over
/// the original. It also notes the rename until the log has the attributes or the unit that move with it. Thread-safe.
class Renamer {
 public:
  /// Finishes any rename that a crash interrupted, so it has to be made before upkeep starts.
  Renamer(StoreState& state, Catalog& catalog, Sequencer& sequencer, Compactor& compactor, NameCollector& names,
          Eraser& eraser, CopyResources resources, Limits limits);

  /// As `Store::rename`.
  uint64_t rename(const TableName& name, const ChooseRenaming& choose, bool dry_run);

 private:
  uint64_t move(const LocalView& view, const RenamePlan& plan);
  /// Returns the new name's counterpart of the plan's source. It is in doubt, so it shows only once it has cells.
  Selection add_names(const LocalView& view, const RenamePlan& plan);
  void publish(const LocalView& view, const RenamePlan& plan, const std::vector<Segment>& copies, uint64_t cells);
  void finish(TableId table);
  /// Also retires the name that has no cells. A rename holds even if this fails: the next, or a start, finishes it.
  void try_to_finish(TableId table);

  StoreState& state_;
  Catalog& catalog_;
  Sequencer& sequencer_;
  Compactor& compactor_;
  NameCollector& names_;
  Eraser& eraser_;
  CopyResources resources_;
  Limits limits_;
};

}  // namespace weft
