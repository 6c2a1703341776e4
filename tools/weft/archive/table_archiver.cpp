#include "tools/weft/archive/table_archiver.hpp"

#include <algorithm>
#include <numeric>

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include "tools/weft/archive/month_writer.hpp"
#include "tools/weft/archive/partitions.hpp"

namespace weft::archive {
namespace {

Parameters naming(const TableName& table) { return Parameters({{"namespace", table.space}, {"table", table.table}}); }

/// Reads a file of the archive, which someone may have spoilt.
auto reading(const std::string& label, std::string_view advice, auto read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.fault() == Fault::Unavailable) throw;
    fail(Fault::Corrupt, "{}: {}{}", label, error.what(), advice);
  }
}

}  // namespace

TableArchiver::TableArchiver(HttpClient& client, Destination& destination, TableName table)
    : client_(client),
      destination_(destination),
      digests_(Digests::parse(client.call({"GET", "/v1/digests", naming(table)}))) {
  const auto path = path_of_ledger(table);
  if (!destination_.size_of(path)) {
    ledger_ = {std::move(table), digests_.deleted, digests_.settings};
    return;
  }
  destination_.read(path, [&](std::string_view piece) { saved_ += piece; });
  ledger_ = reading(destination_.label_of(path), "", [&] { return Ledger::parse(saved_); });
  if (ledger_.table != table) {
    fail(Fault::Invalid, "{} is that of the table {}; archive to a disk that tells the two names apart",
         destination_.label_of(path), in_quotes(ledger_.table.table));
  }
}

std::set<std::string> TableArchiver::months() const {
  std::set<std::string> months;
  for (const auto& month : digests_.months) months.insert(month.first);
  for (const auto& month : ledger_.months) months.insert(month.first);
  return months;
}

Parameters TableArchiver::selection(const std::string& month) const {
  const cctz::time_zone utc;
  cctz::time_point<cctz::seconds> start;
  if (!cctz::parse("%Y-%m", month, utc, &start)) fail(Fault::Invalid, "{} is not a month", in_quotes(month));
  const auto end = cctz::convert(cctz::civil_month(cctz::convert(start, utc)) + 1, utc);
  Parameters parameters = naming(ledger_.table);
  // The first and last months of all reach past the ends of time.
  for (const auto& [name, time] : {std::pair("from", start), std::pair("to", end)}) {
    if (std::abs(time.time_since_epoch().count()) >= kMaxTime / kSecond) continue;
    parameters.add(name, cctz::format("%Y-%m-%d", time, utc));
  }
  return parameters;
}

Losses TableArchiver::losses_of(const std::string& month, const Digests& now) const {
  const auto known = ledger_.months.find(month);
  const uint64_t accounted_for = ledger_.deleted + dropped_cells_;
  if (known == ledger_.months.end() || now.deleted <= accounted_for) return {};
  return {now.deleted - accounted_for,
          known->second.kept,
          now.now,
          {limits_in(ledger_.settings), limits_in(digests_.settings), limits_in(now.settings)}};
}

MonthReport TableArchiver::update(const std::string& month) {
  const auto path = path_of_month(ledger_.table, month);
  const std::optional<uint64_t> size = destination_.size_of(path);
  const std::string digest = digests_.digest_of(month);
  const auto known = ledger_.months.find(month);
  if (known != ledger_.months.end() && known->second.digest == digest && known->second.size_bytes == size) return {};

  std::optional<ScratchFile> stored;
  if (!digest.empty()) {
    Parameters query = selection(month);
    query.add("order", "sensor");
    query.add("format", "parquet");
    stored.emplace();
    client_.call({"GET", "/v1/readings", query, {}, [&](std::string_view piece) { stored->append(piece); }});
  }
  // Asked again, so that it knows of all that had expired or been deleted when the month was read.
  const Digests now = Digests::parse(client_.call({"GET", "/v1/digests", selection(month)}));
  std::optional<ScratchFile> archived;
  if (size) {
    archived.emplace();
    destination_.read(path, [&](std::string_view piece) { archived->append(piece); });
  }
  const MonthReport report =
      merge(month, stored ? &*stored : nullptr, archived ? &*archived : nullptr, losses_of(month, now));

  if (const std::optional<uint64_t> new_size = destination_.size_of(path)) {
    ledger_.months[month].digest = now.digest_of(month) == digest ? digest : "changing";
    ledger_.months[month].size_bytes = *new_size;
  } else {
    ledger_.months.erase(month);
  }
  save_ledger();
  return report;
}

MonthReport TableArchiver::merge(const std::string& month, ScratchFile* stored, ScratchFile* archived,
                                 const Losses& losses) {
  const auto path = path_of_month(ledger_.table, month);
  const std::string label = destination_.label_of(path);
  std::optional<MonthMerge> rows;
  const Survey survey = reading(label, "; move it away, and what the store still has is written anew",
                                [&] { return Survey::of(rows.emplace(stored, archived, losses)); });
  // More is gone than was deleted: to a retention since lifted, or with a disk. There is no telling which is which.
  if (rows->dropped_cells() > losses.deleted) return merge(month, stored, archived, {});
  const bool differs = rows->differs_from_archived();
  const uint64_t dropped_cells = rows->dropped_cells();
  KeptTimes kept = rows->kept();
  rows.reset();

  MonthReport report;
  if (differs && survey.sensors.empty()) {
    destination_.remove(path);
    report = {MonthReport::Removed};
  } else if (differs) {
    ScratchFile file;
    write_month(rows.emplace(stored, archived, losses), survey, units_in(digests_.settings), file);
    // Before it replaces what may be the only copy of some readings.
    if (MonthReader written(&file); !holds_same(written, rows.emplace(stored, archived, losses), survey)) {
      fail(Fault::Corrupt, "{} came out wrong, and is not written", label);
    }
    destination_.write(path, file.bytes(), [&] { file.page_out(); });
    report = {MonthReport::Written, std::reduce(survey.cells.begin(), survey.cells.end()), file.bytes().size()};
  }
  dropped_cells_ += dropped_cells;
  ledger_.months[month].kept = std::move(kept);
  return report;
}

void TableArchiver::finish() {
  ledger_.deleted = digests_.deleted;
  ledger_.settings = digests_.settings;
  save_ledger();
}

void TableArchiver::save_ledger() {
  std::string json = ledger_.to_json();
  if (json == saved_ || (saved_.empty() && ledger_.months.empty())) return;
  destination_.write(path_of_ledger(ledger_.table), json);
  saved_ = std::move(json);
}

}  // namespace weft::archive
