#include "tools/weft/archive/month_merge.hpp"

#include <algorithm>

#include "store/model/names.hpp"

namespace weft::archive {

MonthMerge::MonthMerge(ScratchFile* stored, ScratchFile* archived, const Losses& losses)
    : stored_(stored), archived_(archived) {
  std::map<std::string_view, size_t> places;
  const auto place_of = [&](const std::string& column) {
    const auto [found, is_new] = places.emplace(column, columns_.size());
    if (is_new) {
      columns_.push_back(column);
      states_.push_back(state_of(column, losses));
    }
    return found->second;
  };
  for (const std::string& column : stored_.columns()) place_of(column);
  for (size_t column = 0; column < archived_.columns().size(); ++column) {
    const size_t place = place_of(archived_.columns()[column]);
    states_[place].archived = column;
  }
  values_.resize(columns_.size());
}

MonthMerge::ColumnState MonthMerge::state_of(std::string_view column, const Losses& losses) {
  if (losses.deleted == 0) return {.stays_until = kMaxTime};
  ColumnState state;
  if (const auto kept = losses.kept.find(family_of(column)); kept != losses.kept.end())
    state.stays_until = kept->second;
  for (const TableSettings& settings : losses.settings) {
    const FamilySettings family = settings.of_family(family_of(column));
    if (family.retention) state.stays_until = std::max(state.stays_until, shifted(losses.now, -*family.retention));
    state.has_version_limit = state.has_version_limit || family.max_versions;
  }
  return state;
}

bool MonthMerge::next() {
  while (true) {
    if (uses_stored_) has_stored_ = stored_.next();
    if (uses_archived_) has_archived_ = archived_.next();
    uses_stored_ = has_stored_ && (!has_archived_ || stored_.key() <= archived_.key());
    uses_archived_ = has_archived_ && (!has_stored_ || archived_.key() <= stored_.key());
    if (!uses_stored_ && !uses_archived_) return false;
    if (merge_row()) return true;
  }
}

bool MonthMerge::merge_row() {
  key_ = uses_stored_ ? stored_.key() : archived_.key();
  if (uses_archived_ && key_.first != archived_sensor_) {
    archived_sensor_ = key_.first;
    for (ColumnState& state : states_) state.has_older_in_store = false;
  }
  const Time time = key_.second;
  bool has_cell = false;
  for (size_t column = 0; column < states_.size(); ++column) {
    ColumnState& state = states_[column];
    Value& value = values_[column];
    value = uses_stored_ && column < stored_.values().size() ? stored_.values()[column] : Value{};
    const Value before = uses_archived_ && state.archived ? archived_.values()[*state.archived] : Value{};
    if (!before.is_null() && !value.is_null()) {
      state.has_older_in_store = true;
    } else if (!before.is_null() &&
               (time <= state.stays_until || (state.has_version_limit && !state.has_older_in_store))) {
      value = before;
      state.newest_kept = std::max(state.newest_kept.value_or(time), time);
    } else if (!before.is_null()) {
      ++dropped_cells_;
    }
    differs_ = differs_ || !is_same(value, before);
    has_cell = has_cell || !value.is_null();
  }
  return has_cell;
}

KeptTimes MonthMerge::kept() const {
  KeptTimes kept;
  for (size_t column = 0; column < states_.size(); ++column) {
    if (const std::optional<Time> time = states_[column].newest_kept) {
      Time& newest = kept.emplace(family_of(columns_[column]), *time).first->second;
      newest = std::max(newest, *time);
    }
  }
  return kept;
}

}  // namespace weft::archive
