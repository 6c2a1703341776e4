#include "store/clickhouse/server/part_copier.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "store/clickhouse/server/literal.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::chrono::milliseconds kPause{500};
constexpr uint64_t kPageBytes = 4 * kMiB;
/// Rows differ in size, so a page may be larger than planned.
constexpr uint64_t kMostPageBytes = 8 * kPageBytes;
/// A write that has been merged into more than this is left to ClickHouse to fetch.
constexpr uint64_t kMostBytes = 256 * kMiB;

struct ActivePart {
  std::string table;
  std::string name;
  uint64_t rows;
  uint64_t bytes;
};

std::vector<ActivePart> parts_with(const Report& source, const Holdings& wanted, std::string_view database) {
  const std::string query = fmt::format(
      "table, name, toUInt64(rows), toUInt64(data_uncompressed_bytes) FROM system.parts "
      "WHERE database = '{}' AND active AND engine LIKE 'Replicated%'",
      database);
  std::vector<ActivePart> parts;
  uint64_t bytes = 0;
  for (Rows rows = source.client->select(query, {}, source.fell_silent); rows.next();) {
    ActivePart part{std::string(rows.text()), std::string(rows.text()), rows.fixed<uint64_t>(), rows.fixed<uint64_t>()};
    Holdings inserts;
    inserts.add(part.table, part.name);
    if (inserts.shared_with(wanted).empty()) continue;
    bytes += part.bytes;
    parts.push_back(std::move(part));
  }
  if (bytes > kMostBytes) fail(Fault::Unavailable, "they have {} MiB", bytes / kMiB);
  return parts;
}

}  // namespace

void PartCopier::copy(const Holdings& wanted, const Report& source, const Report& target) const {
  for (const ActivePart& part : parts_with(source, wanted, database_)) {
    const std::string table = fmt::format("`{}`.`{}`", database_, part.table);
    const uint64_t page_rows = part.rows / (part.bytes / kPageBytes + 1) + 1;
    for (uint64_t first = 0; first < part.rows; first += page_rows) {
      const std::string query = fmt::format("* FROM {} WHERE _part = {} LIMIT {}, {} SETTINGS max_threads = 1", table,
                                            literal(part.name), first, page_rows);
      const std::string page = source.client->select_whole(query, kMostPageBytes, source.fell_silent);
      if (page.empty()) fail(Fault::Unavailable, "{} was merged meanwhile", part.name);
      target.client->insert(table, insert_settings_, page, target.fell_silent);
    }
  }
}

void PartCopier::complete_one(std::span<const Report> reports) {
  const std::unique_lock copying(copying_mutex_, std::try_to_lock);
  if (!copying || steady_clock::now() < next_try_) return;
  std::vector<Report> running;
  std::ranges::copy_if(reports, std::back_inserter(running), [](const Report& report) { return !!report.state; });
  if (running.empty()) return;
  const Report target = std::ranges::min(running, {}, [&](const Report& report) {
    return std::tuple(report.state->is_inactive, missing_from(report, running).without(held_by(report)).size());
  });
  try {
    for (const Report& source : running) {
      const Holdings wanted = source.state->holdings.without(held_by(target));
      if (wanted.empty()) continue;
      copy(wanted, source, target);
      const std::lock_guard guard(mutex_);
      copied_[target.client] += wanted;
    }
  } catch (const Error& error) {
    spdlog::debug("the parts that a replica lacks were not copied to it: {}", error.what());
  }
  next_try_ = steady_clock::now() + kPause;
}

Holdings PartCopier::held_by(const Report& replica) {
  Holdings held = replica.state->holdings;
  const std::lock_guard guard(mutex_);
  if (const auto found = copied_.find(replica.client); found != copied_.end()) held += found->second;
  return held;
}

void PartCopier::forget_outdated(std::span<const Report> reports) {
  const std::lock_guard guard(mutex_);
  for (const Report& report : reports) {
    const auto found = copied_.find(report.client);
    if (found != copied_.end() && (!report.state || report.state->holdings.covers(found->second))) copied_.erase(found);
  }
}

}  // namespace weft::clickhouse
