#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ingest/arrivals.hpp"
#include "ingest/local_clock.hpp"
#include "ingest/name_cache.hpp"
#include "ingest/overwrites.hpp"
#include "ingest/reader.hpp"
#include "store/model/time_reading.hpp"

namespace weft {

class Duplicates;
struct Findings;

/// Why a body is being gone through.
enum class Pass : uint8_t {
  Survey,  ///< To settle how it is to be read.
  Check,   ///< For duplicates.
  Store,
};

/// What a parser works for. All of it outlives the parser.
struct ParseJob {
  const WriteOptions& options;
  Report& report;
  const MessageOrigin& origin;
  bool counts_overwrites = false;
  Pass pass = Pass::Store;
  Findings* findings = nullptr;  ///< Null if there is only one pass.
};

constexpr std::string_view kUntimedAdvice = "to date it on arrival, add untimed=arrival";

/// What the formats share: the place in the text, the way into the batch, and the way out to the report.
class Parser {
 public:
  explicit Parser(const ParseJob& job);
  virtual ~Parser() = default;

  /// `text` is padded. As `Reader::resume`.
  void feed(std::string_view text, bool last);
  /// As `Reader::read`.
  bool read(Batch& batch, size_t batch_bytes);
  [[nodiscard]] std::string_view unread() const { return {at_, end_}; }
  [[nodiscard]] size_t size_bytes() const {
    return (arrivals_ ? arrivals_->size_bytes() : 0) + (overwrites_ ? overwrites_->size_bytes() : 0);
  }

 protected:
  /// Parses the records that start before `stop`. Returns false if it met one that runs past the end of a piece.
  /// The cache's entries last for one call.
  virtual bool parse(const char* stop) = 0;
  /// Called once, when all of the stream is parsed.
  virtual void finish() {}
  /// Says that the records before `end` are whole, so that this piece is not left before they are parsed.
  void mark_whole_until(const char* end) { safe_end_ = std::max(safe_end_, end); }

  /// Closes the open row. With no time, it gets one of arrival.
  void accept(uint32_t sensor, std::optional<Time> time, uint64_t line) {
    const bool is_timed = time && *time >= options_.min_time;
    if (is_timed && duplicates_ == nullptr) [[likely]] {
      batch_->end_row(sensor, *time, line);
      ++report_.accepted;
    } else if (is_timed) {
      accept_checked(sensor, *time, line);
    } else {
      accept_untimed(sensor, line);
    }
    report_.skipped_cells += std::exchange(skipped_cells_, 0);
  }
  /// Drops the open row, for the reason last given. `sensor` is the one that it names, if that is known.
  void refuse(uint64_t line, std::string_view sensor = {});

  /// These give a reason for `refuse`, and return false. They write no text once the report is full.
  template <typename... Arguments>
  bool because(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (wants_reasons()) reason_ = fmt::vformat(format, fmt::make_format_args(arguments...));
    return false;
  }
  bool because_of_name();
  bool because_of_time(TimeProblem problem, std::string_view text);
  bool because_of_length();
  [[nodiscard]] std::string length_problem() const;
  [[nodiscard]] bool wants_reasons() const { return report_.refusals.size() < Report::kMaxRefusals; }

  /// Adds a cell, or counts it as skipped if it is null or `missing`. Fails for a string past the limit.
  [[gnu::always_inline]] bool add_cell(uint32_t column, const Value& value) {
    if (value.is_null() || (!options_.missing.empty() && is_missing(value))) {
      ++skipped_cells_;
      return true;
    }
    if (value.text.size() > options_.limits.string_bytes) {
      return because("a string is longer than the limit of {} bytes", options_.limits.string_bytes);
    }
    batch_->add_cell(column, value);
    return true;
  }
  bool add_cell(CachedTable& table, std::string_view column, const Value& value);
  bool is_missing(const Value& value);

  /// Null with a reason if `id` is not allowed.
  CachedMember* sensor_named(CachedTable& table, std::string_view id) {
    if (last_sensor_ == nullptr || last_sensor_->name != id || last_sensor_->table != &table) {
      last_sensor_ = names_->sensor(table, id);
      if (last_sensor_ == nullptr) because_of_name();
    }
    return last_sensor_;
  }
  /// The table of formats that do not name their own. Throws Fault::Invalid if a topic gave a bad name.
  CachedTable& default_table();
  /// The sensor of a reading that names none, if there is one.
  [[nodiscard]] std::optional<std::string_view> default_sensor() const;
  const TimeContext& time_context();
  /// The moment that a time on a local clock means, if the clock showed it twice. Takes each row in turn.
  Time local_time_of(const TimeReading& reading, std::string_view sensor, std::string_view column);

  const WriteOptions& options_;
  Report& report_;
  const MessageOrigin& origin_;
  const Pass pass_;
  Findings* const findings_;
  Duplicates* duplicates_ = nullptr;  ///< Null unless this pass goes through it.
  Batch* batch_ = nullptr;
  NameCache* names_ = nullptr;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  bool last_ = true;    ///< Whether the stream ends at `end_`.
  uint64_t piece_ = 0;  ///< How many have been fed.
  uint64_t line_ = 1;
  uint32_t skipped_cells_ = 0;  ///< In the open row.

 private:
  void accept_checked(uint32_t sensor, Time time, uint64_t line);
  void accept_untimed(uint32_t sensor, uint64_t line);
  void note_overwrites(size_t first_row, size_t text_bytes, bool finishes);

  /// A record that starts before this ends within the text, or is too long.
  const char* safe_end_ = nullptr;
  bool finished_ = false;
  CachedMember* last_sensor_ = nullptr;
  std::string reason_;
  std::optional<TimeContext> time_context_;
  std::vector<Value> missing_numbers_;
  std::optional<Arrivals> arrivals_;
  std::unique_ptr<LocalClock> local_clock_;
  bool counts_overwrites_;
  std::unique_ptr<Overwrites> overwrites_;
};

std::unique_ptr<Parser> make_line_parser(const ParseJob& job);
std::unique_ptr<Parser> make_json_parser(const ParseJob& job);
/// Whether JSON that starts with `text` may be SenML with units. A quick look, which may wrongly say yes.
bool json_needs_survey(std::string_view text, bool whole, const WriteOptions& options);
std::unique_ptr<Parser> make_csv_parser(const ParseJob& job);
std::unique_ptr<Parser> make_value_parser(const ParseJob& job);
/// For Arrow and Parquet. It is fed a whole file at once, and its first pass is a survey, in which a damaged file
/// throws. A refusal's line is its row, from 1.
std::unique_ptr<Parser> make_columnar_parser(InputFormat format, const ParseJob& job);

/// Whether `text` starts as the CSV that InfluxDB's Flux gives and `influx write` takes. Not if `options` name columns.
bool is_annotated_csv(std::string_view text, const WriteOptions& options);
/// It needs no survey.
std::unique_ptr<Parser> make_annotated_csv_parser(const ParseJob& job);

}  // namespace weft
