#include "ingest/csv/pass.hpp"

#include "ingest/findings.hpp"

namespace weft {

bool CsvPass::parse(const char* stop) {
  if (!row_ && !go_to_data()) return last_;
  while (at_ < stop) {
    const char* next = row_->split(at_, end_);
    if (next == end_ && !last_) return false;
    const bool fits = static_cast<size_t>(next - at_) <= options_.limits.record_bytes;
    if (!(fits ? take_row({at_, next}) : because_of_length())) refuse(line_, fits ? row_sensor() : "");
    line_ += row_->lines();
    at_ = next;
  }
  return true;
}

bool CsvPass::go_to_data() {
  dialect_ = std::any_cast<CsvDialect>(&findings_->survey);
  if (auto header = dialect_ == nullptr ? CsvHeader::of(unread(), options_) : std::nullopt) {
    auto columns = CsvColumns::of(*header, options_, default_sensor().has_value());
    const CsvTimes times(options_, header->zone.value_or(options_.zone), time_context().now);
    dialect_ = &findings_->survey.emplace<CsvDialect>(CsvDialect{*std::move(header), std::move(columns), times});
  }
  if (dialect_ == nullptr || dialect_->header.data_offset > unread().size()) {
    if (last_) at_ = end_;
    return false;
  }
  const CsvHeader& header = dialect_->header;
  is_local_ = header.zone.value_or(options_.zone) != cctz::time_zone();
  may_be_count_ = header.time_places.size() == 1 && !dialect_->times.has_format();
  row_.emplace(header.separator, options_.limits);
  at_ += header.data_offset;
  line_ = header.data_line;
  start();
  return true;
}

}  // namespace weft
