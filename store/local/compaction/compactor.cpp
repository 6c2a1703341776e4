#include "store/local/compaction/compactor.hpp"

#include "store/model/limits.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

/// A window that has had no flush for this long is merged.
constexpr Duration kSettlingTime = 10 * kMinute;
/// Deletes tend to come in bursts, which one rewrite then serves.
constexpr Duration kDeletesLull = 3 * kSecond;
constexpr Duration kLongestDeletesWait = kMinute;
constexpr Duration kExpiryDropInterval = 5 * kSecond;
constexpr Duration kSmallerMergesTime = kHour;
/// A segment, or a pair of files, is written anew once this share of it is waste.
constexpr double kWasteShare = 0.25;
/// Moving segments out of a file can leave the rest of it mostly waste, so it takes a few rounds.
constexpr int kMostRounds = 4;
/// A round ends here, so that a backlog of merges does not keep other jobs waiting.
constexpr uint64_t kRoundBytes = 64 * kMiB;

/// Tells whether so much of a segment has expired that it should be written anew.
class Expiry {
 public:
  Expiry(const TableCatalog& table, const TableSettings& settings, Time now)
      : now_(now),
        first_reading_(first_reading_time(settings)),
        expired_summaries_(expired_summary_times(settings, now)) {
    if (!has_retention(settings)) return;
    classes_ = retention_classes(table, settings, table.columns().ids());
    for (const RetentionClass& each : classes_) columns_.push_back(ColumnSet::of(each.columns));
  }

  [[nodiscard]] bool exceeds(const Segment& segment, double share) const {
    if (segment.holds_summaries()) return segment.times.share_in(expired_summaries_) > share;
    if (segment.times.first < first_reading_) return segment.times.share_in({kMinTime, first_reading_ - 1}) > share;
    for (size_t each = 0; each < classes_.size(); ++each) {
      if (!segment.may_have_any(columns_[each])) continue;
      TimeRange expired = classes_[each].expired_at(now_);
      if (expired.contains(segment.times)) return true;
      // Columns that are kept for longer hold a segment's first time back, though these were trimmed when it was made.
      if (!segment.columns || !columns_[each].contains(*segment.columns))
        expired.first = shifted(segment.compacted_at, -classes_[each].retention);
      if (segment.times.share_in(expired) > share) return true;
    }
    return false;
  }

 private:
  Time now_;
  Time first_reading_;
  TimeRange expired_summaries_;
  std::vector<RetentionClass> classes_;
  std::vector<ColumnSet> columns_;
};

std::map<uint64_t, uint64_t> used_bytes_by_file(const Manifest& manifest) {
  std::map<uint64_t, uint64_t> used;
  for (const auto& table : manifest.tables) {
    for (const auto& segment : table.second->segments) {
      used.try_emplace(segment->files->number(), 2 * kFileHeaderBytes).first->second += segment->size_bytes();
    }
  }
  return used;
}

}  // namespace

/// What holds for all tables in one round of merges.
struct Compactor::Round {
  uint64_t last_joinable_generation;
  std::map<uint64_t, uint64_t> used_bytes_by_file;
  uint64_t segment_bytes;
  uint64_t spare_bytes;
};

std::shared_ptr<void> Compactor::separate_later_flushes() {
  const std::lock_guard guard(separation_mutex_);
  last_joinable_generation_ = state_.manifest()->generation;
  return {nullptr, [this](void*) {
            const std::lock_guard again(separation_mutex_);
            last_joinable_generation_ = UINT64_MAX;
          }};
}

void Compactor::drop_hidden(Scheduler::Pass& pass) {
  for (const TableId table : state_.manifest()->table_ids()) {
    const std::optional<Snapshot> snapshot = state_.snapshot(table);
    if (!snapshot) continue;
    Progress& progress = tables_[table];
    const bool has_new_deletes = progress.deletes_at_last_drop != snapshot->contents->deletes;
    const bool may_have_expired = has_retention(*snapshot->catalog.state->settings()) &&
                                  (pass.is_forced() || clock_.steady() >= progress.next_drop_at);
    if (!has_new_deletes && !may_have_expired) continue;
    pass.run("dropping the deleted and expired readings of " + describe_table(snapshot->catalog.table->name()), [&] {
      rewriter_.drop(table, rewriter_.wholly_hidden(*snapshot));
      progress.deletes_at_last_drop = snapshot->contents->deletes;
      progress.next_drop_at = clock_.steady() + kExpiryDropInterval;
    });
  }
}

bool Compactor::are_deletes_due(const TableContents& contents, Progress& progress) const {
  const Duration now = clock_.steady();
  if (contents.tombstones.empty()) {
    progress.first_delete_at.reset();
    return false;
  }
  if (std::exchange(progress.deletes, contents.deletes) != contents.deletes) progress.last_delete_at = now;
  if (!progress.first_delete_at) progress.first_delete_at = now;
  if (now - progress.last_delete_at < kDeletesLull && now - *progress.first_delete_at < kLongestDeletesWait)
    return false;
  progress.first_delete_at = now;
  return true;
}

void Compactor::plan_table(const Snapshot& snapshot, const Round& round, Scheduler::Pass& pass,
                           std::deque<MergeJob>& jobs) {
  const Duration now = clock_.steady();
  const TableContents& contents = *snapshot.contents;
  Progress& progress = tables_[snapshot.table()];
  const bool deletes_due = are_deletes_due(contents, progress) || pass.is_forced();
  // A new delete may be the very thing that a job on damaged readings waits for.
  const bool has_new_deletes =
      deletes_due && std::exchange(progress.deletes_tried, contents.deletes) != contents.deletes;
  const double waste_share = pass.is_forced() ? 0 : kWasteShare;
  const double expired_share = std::exchange(progress.is_expiry_hurried, false) ? 0 : waste_share;
  const Expiry expiry(*snapshot.catalog.table, snapshot.settings(), retention_clock_.now());

  const auto is_settled = [&](const Segment& segment) {
    return now - files_seen_at_.at(segment.files->number()) >= kSettlingTime;
  };
  const auto is_due = [&](const Segment& segment) {
    const SegmentFiles& files = *segment.files;
    const auto waste_bytes = static_cast<double>(files.size_bytes() - round.used_bytes_by_file.at(files.number()));
    return files.needs_repair() || waste_bytes > waste_share * static_cast<double>(files.size_bytes()) ||
           expiry.exceeds(segment, expired_share) || (deletes_due && contents.has_tombstone_over(segment)) ||
           (files.format() < kFormatVersion && segment.size_bytes() <= round.spare_bytes);
  };
  const uint64_t most_bytes =
      std::min(round.spare_bytes, now < progress.most_merge_bytes_until ? progress.most_merge_bytes : UINT64_MAX);
  for (const bool of_summaries : {false, true}) {
    Segments joinable = contents.segments;
    std::erase_if(joinable, [&](const auto& segment) {
      return segment->generation > round.last_joinable_generation || segment->holds_summaries() != of_summaries;
    });
    for (Merge& merge :
         plan_merges(joinable, {is_settled, is_due, pass.is_forced(), round.segment_bytes, most_bytes})) {
      MergeJob job(snapshot, std::move(merge));
      if (!pass.is_resting(job.name) || has_new_deletes) jobs.push_back(std::move(job));
    }
  }
}

std::deque<MergeJob> Compactor::plan(Scheduler::Pass& pass) {
  const uint64_t segment_bytes = reserve_.segment_bytes();
  const uint64_t spare_bytes = reserve_.spare_bytes();
  std::unique_lock lock(separation_mutex_);
  const std::shared_ptr<const Manifest> manifest = state_.manifest();
  const uint64_t last_joinable = std::min(manifest->generation, last_joinable_generation_);
  lock.unlock();

  const Round round{last_joinable, used_bytes_by_file(*manifest), segment_bytes, spare_bytes};
  std::erase_if(tables_, [&](const auto& table) { return !manifest->tables.contains(table.first); });
  std::erase_if(files_seen_at_, [&](const auto& file) { return !round.used_bytes_by_file.contains(file.first); });
  for (const auto& file : round.used_bytes_by_file) files_seen_at_.try_emplace(file.first, clock_.steady());

  std::deque<MergeJob> jobs;
  for (const auto& [table, contents] : manifest->tables) {
    std::optional<Snapshot> snapshot = state_.snapshot(table);
    if (!snapshot) continue;
    snapshot->contents = contents;
    plan_table(*snapshot, round, pass, jobs);
  }
  // What frees space goes first, from the smallest up, so that each makes room for the next.
  std::ranges::stable_sort(jobs, {}, [](const MergeJob& job) {
    const bool is_old_format = job.inputs.contents->segments[0]->files->format() < kFormatVersion;
    return std::tuple(is_old_format, !job.has_one_input(), job.input_bytes);
  });
  uint64_t bytes = 0;
  const auto is_past_round = [&](const MergeJob& job) {
    return std::exchange(bytes, bytes + job.input_bytes) > kRoundBytes;
  };
  if (!pass.is_forced()) jobs.erase(std::ranges::find_if(jobs, is_past_round), jobs.end());
  return jobs;
}

void Compactor::merge(Scheduler::Pass& pass) {
  const auto report = [&](const MergeJob& job, const std::optional<Error>& failure) {
    failure ? pass.fail(job.name, *failure) : pass.succeed(job.name);
    if (!failure || failure->fault() != Fault::TooLarge || job.has_one_input()) return;
    Progress& progress = tables_[job.inputs.table()];
    progress.most_merge_bytes = job.input_bytes / 2;
    progress.most_merge_bytes_until = clock_.steady() + kSmallerMergesTime;
  };
  for (int round = 0; round < kMostRounds; ++round) {
    std::deque<MergeJob> jobs = plan(pass);
    if (jobs.empty()) return;
    rewriter_.run(std::move(jobs), pass.stop(), report);
  }
}

}  // namespace weft
