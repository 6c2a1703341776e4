#include "store/local/upkeep/upkeep.hpp"

#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

constexpr Duration kClockSaveInterval = kMinute;
constexpr Duration kTrimInterval = kMinute;

}  // namespace

bool QuickUpkeep::is_saved_clock_stale() const {
  const RetentionClock::State saved = log_end_.saved_clock();
  const RetentionClock::State now = retention_clock_.state();
  return std::ranges::any_of(catalog_.tables(), [&](const auto& table) {
    if (!has_retention(*table->settings())) return false;
    if (now.jump != 0 || saved.jump != 0) return true;
    const std::optional<Snapshot> snapshot = state_.snapshot(table->id());
    const auto classes = retention_classes(*table, *table->settings(), table->columns().ids());
    return snapshot && std::ranges::any_of(classes, [&](const RetentionClass& each) {
             return snapshot->times().overlaps(
                 {each.expired_at(saved.reached).last + 1, each.expired_at(now.reached).last});
           });
  });
}

void QuickUpkeep::run(Scheduler::Pass& pass) {
  slabs_.free_if_idle();
  if (catalog_.is_crowded()) catalog_.clear_indexes();
  holds_.take_back(reserve_.is_short());
  if (folder_.failure()) {
    // Which manifest the disk has is all that a failed sync leaves in doubt: any other unsynced file is given up.
    const auto resume = [this] { folder_.resume([this] { state_.publish([](Manifest&) {}); }); };
    if (!pass.run("getting the disk to sync again", resume)) return;
  }
  pass.run("removing files that are no longer needed", [this] { folder_.retry_discards(); });
  pass.run("keeping disk space in reserve", [this] {
    reserve_.refill();
    static_cast<void>(reserve_.shortage());
  });
  if (retention_clock_.is_ahead()) pass.run("following the clock back", [this] { eraser_.follow_clock_back(); });
  if (clock_.steady() >= next_clock_save_) {
    pass.run("saving the time", [this] {
      if (is_saved_clock_stale()) log_end_.save();
      next_clock_save_ = clock_.steady() + kClockSaveInterval;
    });
  }
  if (sequencer_.is_overdue()) pass.run("flushing", [this] { sequencer_.flush(); });
}

void SlowUpkeep::trim_versions(Scheduler::Pass& pass) {
  std::erase_if(trimmed_, [this](const auto& table) { return !catalog_.find(table.first); });
  for (const auto& table : catalog_.tables()) {
    const std::shared_ptr<const TableSettings> settings = table->settings();
    if (!has_version_limit(*settings)) continue;
    Trimmed now{0, settings, clock_.steady()};
    if (const auto contents = state_.manifest()->contents_of(table->id()); !contents->segments.empty())
      now.generation = contents->segments.back()->generation;
    const auto last = trimmed_.find(table->id());
    const bool is_due = last == trimmed_.end() || last->second.settings != settings ||
                        (last->second.generation != now.generation && now.at - last->second.at >= kTrimInterval);
    if (!is_due && !pass.is_forced()) continue;
    pass.run("trimming the versions of " + describe_table(table->name()), [&] {
      if (eraser_.try_to_trim_versions(table->id(), pass.stop())) trimmed_[table->id()] = now;
    });
  }
}

void SlowUpkeep::summarize_expired(Scheduler::Pass& pass) {
  std::erase_if(summarized_, [this](const auto& table) { return !catalog_.find(table.first); });
  for (const auto& table : catalog_.tables()) {
    const std::shared_ptr<const TableSettings> settings = table->settings();
    const Time due = summaries_due_until(*settings, retention_clock_.now());
    if (due <= first_reading_time(*settings) ||
        (summarized_[table->id()] == std::pair(due, settings) && !pass.is_forced()))
      continue;
    pass.run("summarising the expired readings of " + describe_table(table->name()), [&] {
      if (eraser_.try_to_summarize(table->id(), pass.stop())) summarized_[table->id()] = {due, settings};
    });
  }
}

void SlowUpkeep::run(Scheduler::Pass& pass) {
  if (folder_.failure() && !pass.is_forced()) return;
  compactor_.drop_hidden(pass);
  summarize_expired(pass);
  names_.retire_due(pass);
  scrubber_.run(pass);
  trim_versions(pass);
  compactor_.merge(pass);
  names_.forget_due(pass);
}

}  // namespace weft
