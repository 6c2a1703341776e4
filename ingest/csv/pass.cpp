#include "ingest/csv/pass.hpp"

#include "ingest/findings.hpp"

namespace weft {

bool CsvPass::parse(const char* stop) {
  if (!row_ && !go_to_data()) return last_;
  while (at_ < stop) {
    const char* next = row_->split(at_, end_);
    if (next == end_ && !last_) return false;
    const bool fits = static_cast<size_t>(next - at_) <= options_.limits.record_bytes;
    if (!(fits ? take_row({at_, next}) : because_of_length())) refuse(line_);
    line_ += row_->lines();
    at_ = next;
  }
  return true;
}

bool CsvPass::go_to_data() {
  std::optional<CsvDialect>& dialect = findings_->dialect;
  if (auto header = dialect ? std::nullopt : CsvHeader::of(unread(), options_)) {
    auto columns = CsvColumns::of(*header, options_, default_sensor().has_value());
    const CsvTimes times(options_, header->zone.value_or(options_.zone), time_context().now);
    dialect = {*std::move(header), std::move(columns), times};
  }
  if (!dialect || dialect->header.data_offset > unread().size()) {
    if (last_) at_ = end_;
    return false;
  }
  dialect_ = &*dialect;
  is_local_ = dialect->header.zone.value_or(options_.zone) != cctz::time_zone();
  row_.emplace(dialect->header.separator, options_.limits);
  at_ += dialect->header.data_offset;
  line_ = dialect->header.data_line;
  start();
  return true;
}

}  // namespace weft
