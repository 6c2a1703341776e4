#pragma once

#include <deque>

#include "store/local/compaction/merge.hpp"
#include "store/local/state/store_state.hpp"

namespace weft {

/// One merge of one table. It holds only its inputs, so the space of each is free as soon as it is done.
struct MergeJob {
  MergeJob(const Snapshot& table, Merge merge);

  std::string name;
  Snapshot inputs;
  std::vector<TimeRange> windows;
  uint64_t input_bytes = 0;

  /// It then leaves less on the disk than it found, or no more, so it may use the ballast.
  [[nodiscard]] bool has_one_input() const { return inputs.contents->segments.size() == 1; }
};

/// Replaces segments: by what merging them gives, or by nothing. Thread-safe.
class Rewriter {
 public:
  using Report = std::function<void(const MergeJob&, const std::optional<Error>& failure)>;

  Rewriter(StoreState& state, std::shared_ptr<OpenFiles> files, DiskReserve& reserve, ViewMaker views,
           size_t budget_bytes)
      : state_(state), files_(std::move(files)), reserve_(reserve), views_(views), budget_bytes_(budget_bytes) {}

  /// Small jobs share a pair of files and a manifest, but one that fails takes no other with it.
  void run(std::deque<MergeJob> jobs, const std::stop_token& stop, const Report& report);
  /// Has `write` make a segment, in files of its own, and if it does, has `edit` put it in the manifest. It may use the
  /// ballast, so it should let more be dropped than it takes.
  void add_segment(const std::function<std::optional<Segment>(SegmentWriter&)>& write,
                   const std::function<void(Segment, Manifest&)>& edit);
  /// The segments in which every cell is deleted or has expired. It reads no block.
  [[nodiscard]] Segments wholly_hidden(const Snapshot& snapshot) const;
  /// Needs no disk space.
  void drop(TableId table, const Segments& segments);
  /// Drops or rewrites all of a table's segments that its tombstones reach, so that those can go.
  void apply_tombstones(TableId table);

  [[nodiscard]] uint64_t compactions() const { return compactions_; }

 private:
  [[nodiscard]] bool is_current(const MergeJob& job) const;
  [[nodiscard]] static size_t batch_size(const std::deque<MergeJob>& jobs);
  /// Does the first `count` jobs. If it throws, nothing has changed, and `written` says how many had worked.
  void write_batch(const std::deque<MergeJob>& jobs, size_t count, const std::stop_token& stop, size_t& written);

  StoreState& state_;
  std::shared_ptr<OpenFiles> files_;
  DiskReserve& reserve_;
  ViewMaker views_;
  size_t budget_bytes_;
  std::mutex mutex_;  ///< Held while segments are replaced.
  std::atomic<uint64_t> compactions_ = 0;
};

}  // namespace weft
