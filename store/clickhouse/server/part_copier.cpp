#include "store/clickhouse/server/part_copier.hpp"

#include <algorithm>
#include <ranges>

#include <spdlog/spdlog.h>

#include "store/clickhouse/server/literal.hpp"
#include "store/clickhouse/server/schema.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::chrono::milliseconds kPause{500};
constexpr uint64_t kPageBytes = 8 * kMiB;
/// Rows differ in size, so a page may be larger than planned.
constexpr uint64_t kMostPageBytes = 4 * kPageBytes;
/// Each page reads the whole part, so a write that has been merged into a larger one is left to ClickHouse to fetch.
constexpr uint64_t kMostPartBytes = 128 * kMiB;

struct ActivePart {
  std::string_view table;  ///< As `table_names` has it.
  std::string name;
  uint64_t bytes = 0;  ///< Before compression.
  Holdings wanted;
};

std::vector<ActivePart> parts_with(const Holdings& wanted, const Report& source, const ClickHouseOptions& options) {
  std::vector<ActivePart> parts;
  for (const std::string_view table : table_names()) {
    const std::string local = local_name(options, table);
    if (!wanted.has_any_of(local)) continue;
    const std::string query = fmt::format(
        "name, toUInt64(data_uncompressed_bytes) FROM system.parts WHERE database = '{}' AND table = '{}' AND active",
        options.database, local);
    for (Rows rows = source.client->select(query, {}, source.fell_silent); rows.next();) {
      ActivePart part{table, std::string(rows.text()), rows.fixed<uint64_t>()};
      part.wanted.add(local, part.name);
      part.wanted = part.wanted.shared_with(wanted);
      if (part.wanted.empty()) continue;
      if (part.bytes > kMostPartBytes) fail(Fault::Unavailable, "{} has {} MiB", part.name, part.bytes / kMiB);
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

/// Rows with one key stay in one page and in order, since of equal versions the last wins.
std::string page_query(const ActivePart& part, uint64_t page, uint64_t pages, const ClickHouseOptions& options) {
  return fmt::format("* FROM {} WHERE _part = {} AND cityHash64({}) % {} = {} SETTINGS max_threads = 1",
                     local_table(options, part.table), literal(part.name), sorting_key(part.table), pages, page);
}

}  // namespace

bool PartCopier::copy(const Report& source, const Report& target, Instant deadline) try {
  const Holdings wanted = source.state->holdings.without(held_by(target));
  for (const ActivePart& part : parts_with(wanted, source, options_)) {
    if (steady_clock::now() > deadline) return false;
    const uint64_t pages = part.bytes / kPageBytes + 1;
    for (uint64_t page = 0; page < pages; ++page) {
      const std::string rows =
          source.client->select_whole(page_query(part, page, pages, options_), kMostPageBytes, source.fell_silent);
      if (!rows.empty())
        target.client->insert(local_table(options_, part.table), insert_settings_, rows, target.fell_silent);
    }
    // A part that has been merged into another gives no rows.
    if (std::ranges::count(parts_with(part.wanted, source, options_), part.name, &ActivePart::name) == 0) return false;
    record(target, part.wanted);
  }
  record(target, wanted);  // It may have numbers that no insert used.
  return true;
} catch (const Error& error) {
  spdlog::debug("the parts that a replica lacks were not copied to it: {}", error.what());
  return false;
}

void PartCopier::complete_one(std::span<const Report> reports, Instant deadline) {
  const std::unique_lock copying(copying_mutex_, std::try_to_lock);
  if (!copying || steady_clock::now() < next_try_) return;
  std::multimap<size_t, Report> by_lack;
  for (const Report& report : reports) {
    if (report.state) by_lack.emplace(missing_from(report, reports).without(held_by(report)).size(), report);
  }
  for (const auto& [lack, target] : by_lack) {
    if (target.state->is_inactive) continue;
    bool is_complete = true;
    for (const Report& source : by_lack | std::views::values) is_complete &= copy(source, target, deadline);
    if (is_complete) break;
  }
  next_try_ = steady_clock::now() + kPause;
}

void PartCopier::record(const Report& target, const Holdings& copied) {
  const std::lock_guard guard(mutex_);
  Copies& copies = copies_[target.client];
  if (copies.outages != target.outages) copies = {.outages = target.outages};
  copies.holdings += copied;
}

Holdings PartCopier::held_by(const Report& replica) {
  Holdings held = replica.state->holdings;
  const std::lock_guard guard(mutex_);
  const auto found = copies_.find(replica.client);
  if (found == copies_.end()) return held;
  const Copies& copies = found->second;
  if (copies.outages < replica.outages || held.covers(copies.holdings)) {
    copies_.erase(found);
  } else {
    held += copies.holdings;
  }
  return held;
}

}  // namespace weft::clickhouse
