#include "ingest/parser.hpp"

#include "columnar/annotations.hpp"
#include "ingest/columnar/cell_text.hpp"
#include "ingest/columnar/table_layout.hpp"
#include "ingest/csv/day_cache.hpp"
#include "ingest/csv/survey.hpp"
#include "ingest/findings.hpp"
#include "ingest/text/number.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using columnar::Type;

/// How many bytes of cells one call of `parse` takes.
constexpr size_t kStepBytes = 32 * kKiB;
/// A dictionary can repeat its text without end, so that is limited too, to so many times a body's bytes.
constexpr size_t kMostTextPerBodyByte = 16;

/// Names the right cause when a file's pages do not fit.
class FileMemory final : public std::pmr::memory_resource {
 public:
  explicit FileMemory(std::pmr::memory_resource& source) : source_(source) {}

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    try {
      return source_.allocate(bytes, alignment);
    } catch (const Error& error) {
      if (error.fault() != Fault::TooLarge) throw;
      fail(Fault::TooLarge,
           "there is too little memory to unpack the file; write smaller row groups or batches, or use `weft import`");
    }
  }
  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    source_.deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::pmr::memory_resource& source_;
};

/// What the survey settles.
struct TableSurvey {
  TableLayout layout;
  CsvTimes times;
};

class ColumnarParser final : public Parser {
 public:
  ColumnarParser(InputFormat format, const ParseJob& job)
      : Parser(job), format_(format), memory_(job.findings->memory) {}

 private:
  bool parse(const char* /*stop*/) override {
    if (!file_) file_ = open();
    if (file_->rows() == 0) {  // As the result of a query that found nothing, it may have no columns either.
      at_ = end_;
      return true;
    }
    if (layout_ == nullptr) start();
    table_ = &default_table();
    find_slots();
    for (const uint64_t enough = taken_bytes_ + kStepBytes; taken_bytes_ < enough; ++row_, ++line_) {
      if (row_ == rows_) std::tie(row_, rows_) = std::pair(0, file_->next());
      if (rows_ == 0) {
        at_ = end_;
        break;
      }
      taken_bytes_ += sizeof(uint64_t) * layout_->values.size();
      if (!take_row()) refuse(line_, joined_text(layout_->sensor_places, '/', sensor_room_));
    }
    if (pass_ == Pass::Survey && text_bytes_ / kMostTextPerBodyByte > options_.limits.body_bytes) fail_for_size();
    return true;
  }

  void finish() override {
    if (pass_ != Pass::Survey || layout_ == nullptr) return;
    const std::optional<DateOrder> order = orders_.settle();
    // The rows took the order that the first date allowed, which saves a pass unless it was wrong.
    if (duplicates_ != nullptr) order == times_->order() ? duplicates_->end_pass() : duplicates_->restart();
    times_->assume(order);
  }

  [[nodiscard]] std::unique_ptr<columnar::TableReader> open() {
    return (format_ == InputFormat::Parquet ? columnar::open_parquet : columnar::open_arrow)(unread(), memory_);
  }

  void start() {
    if (pass_ == Pass::Survey) {
      // In any text a cell would take a byte.
      if (file_->rows() > options_.limits.body_bytes / std::max<size_t>(file_->schema().fields.size(), 1))
        fail_for_size();
      TableLayout layout = TableLayout::of(*file_, options_, default_sensor().has_value());
      const CsvTimes times(options_, layout.zone, time_context().now);
      findings_->survey = TableSurvey{std::move(layout), times};
      file_.reset();
      file_ = open();
    }
    auto& survey = std::any_cast<TableSurvey&>(findings_->survey);
    layout_ = &survey.layout;
    times_ = &survey.times;
    is_local_ = layout_->zone != cctz::time_zone();
    fields_ = file_->schema().fields;
    std::vector<bool> is_used(fields_.size());
    for (const size_t place : layout_->places()) is_used[place] = true;
    for (size_t place = 0; place < fields_.size(); ++place) {
      if (!is_used[place]) file_->skip(place);
    }
  }

  [[noreturn]] void fail_for_size() const {
    fail(Fault::TooLarge, "unpacked, the file is past the limit of {} bytes; send it in parts, or use `weft import`",
         options_.limits.body_bytes);
  }

  void find_slots() {
    if (std::exchange(slots_generation_, batch_->generation()) == batch_->generation()) return;
    const uint32_t table = names_->table_slot(*table_);
    slots_.clear();
    for (const TableLayout::Values& values : layout_->values) {
      slots_.push_back(
          {layout_->is_wide ? batch_->add_sensor(table, values.sensor) : 0, batch_->add_column(table, values.column)});
      add_unit(slots_.back().column, values.column);
    }
  }

  void add_unit(uint32_t slot, std::string_view column) {
    if (const auto unit = layout_->units.find(column); unit != layout_->units.end())
      batch_->add_unit(slot, unit->second);
  }

  [[nodiscard]] const Value& cell(size_t place) const { return file_->cell(row_, place); }

  /// The cells at `places` that are not empty, parted by `mark`.
  std::string_view joined_text(std::span<const size_t> places, char mark, std::string& room) {
    if (places.size() == 1) return cell_text(fields_[places[0]], cell(places[0]), room);
    room.clear();
    for (const size_t place : places) {
      const std::string_view text =
          cell_text(fields_[place], cell(place), cell_room_).substr(0, options_.limits.record_bytes);
      if (!room.empty() && !text.empty()) room += mark;
      room += text;
    }
    return room;
  }

  bool take_row() {
    const TimeReading time = read_time();
    if (!time.ok()) {
      const std::string_view text = trimmed(joined_text(layout_->time_places, ' ', time_room_));
      return text.empty() ? because("the row has no time") : because_of_time(time.problem, text);
    }
    row_text_start_ = text_bytes_;
    return layout_->is_wide ? add_readings_of_each_sensor(time) : add_reading(time);
  }

  TimeReading read_time() {
    const size_t place = layout_->time_places[0];
    if (const Value& value = cell(place); layout_->time_places.size() == 1 && value.type == ValueType::Int) {
      const Type type = fields_[place].type;
      if (type == Type::Timestamp || type == Type::Date) return time_of(value.as_int(), !fields_[place].zone.empty());
      if (type == Type::Int && value.as_int() >= 0 && !times_->has_format())
        return time_of_number(value.bits, false, options_.precision);
    }
    const std::string_view text = trimmed(joined_text(layout_->time_places, ' ', time_room_));
    count_text(text);
    if (text.size() > options_.limits.name_bytes) return TimeReading::failed(TimeProblem::NotATime);
    if (pass_ == Pass::Survey && !times_->has_format()) {
      orders_.see(text, line_);
      if (!times_->order()) times_->assume(orders_.likeliest());
    }
    return days_.read(*times_, text);
  }

  [[nodiscard]] TimeReading time_of(Time time, bool is_moment) const {
    // Readers give these for whatever lies beyond them, but Weft's own file can only mean them.
    if ((time == kMinTime || time == kMaxTime) && !layout_->is_own) return TimeReading::failed(TimeProblem::OutOfRange);
    if (is_moment || !is_local_) return {time};
    const Duration fraction = time % kSecond;
    return local_time(time / kSecond - (fraction < 0 ? 1 : 0), fraction < 0 ? fraction + kSecond : fraction,
                      layout_->zone);
  }

  Time moment_of(const TimeReading& time, std::string_view sensor, std::string_view column) {
    return is_local_ ? local_time_of(time, sensor, column) : time.time;
  }

  bool add_reading(const TimeReading& time) {
    std::string_view id = joined_text(layout_->sensor_places, '/', sensor_room_);
    count_text(id);
    if (id.empty() && default_sensor()) {
      id = *default_sensor();
    } else if (id.empty() && !layout_->is_own) {  // A line with no tags has the empty id.
      return because("the row has no sensor; fill it in, or add sensor=ID for such rows");
    }
    CachedMember* sensor = sensor_named(*table_, id);
    if (sensor == nullptr) return false;
    std::string_view column_name;
    if (layout_->column_place) {
      column_name = joined_text({&*layout_->column_place, 1}, ' ', column_room_);
      count_text(column_name);
      CachedMember* column = names_->column(*table_, column_name);
      if (column == nullptr) return because_of_name();
      slots_[0].column = names_->column_slot(*column);
      add_unit(slots_[0].column, column_name);
    }
    const Time moment = moment_of(time, id, column_name);
    for (size_t each = 0; each < slots_.size(); ++each) {
      if (!add_value(layout_->values[each], slots_[each].column)) return false;
    }
    accept(names_->sensor_slot(*sensor), moment, line_);
    return true;
  }

  bool add_readings_of_each_sensor(const TimeReading& time) {
    const Time moment = moment_of(time, {}, {});
    for (size_t each = 0; each < slots_.size(); ++each) {
      if (!add_value(layout_->values[each], slots_[each].column)) {
        refuse(line_, layout_->values[each].sensor);
      } else if (!batch_->open_fields().empty()) {
        accept(slots_[each].sensor, moment, line_);
      }
      report_.skipped_cells += std::exchange(skipped_cells_, 0);
    }
    return true;
  }

  bool add_value(const TableLayout::Values& values, uint32_t slot) {
    Value value = cell(values.place);
    if (value.is_null() && values.overflow) {
      value = cell(*values.overflow);
      if (values.has_literals && !value.is_null()) value = columnar::from_literal(value.text);
    } else if (!value.is_null() && is_stored_as_text(fields_[values.place].type)) {
      value = Value::of_string(cell_text(fields_[values.place], value, cell_room_));
    }
    if (value.type != ValueType::String) return add_cell(slot, value);
    count_text(value.text);
    if (value.text.size() <= options_.limits.string_bytes) {
      if (text_bytes_ - row_text_start_ > options_.limits.record_bytes) return because_of_length();
      if (!is_utf8(value.text)) return because("{} is not UTF-8", Quoted{value.text});
      if (values.reads_numbers) value = number_in(trimmed(value.text)).value_or(value);
    }
    return add_cell(slot, value);
  }

  void count_text(std::string_view text) {
    text_bytes_ += text.size();
    taken_bytes_ += text.size();
  }

  /// Of one of the layout's values.
  struct Slots {
    uint32_t sensor;
    uint32_t column;
  };

  InputFormat format_;
  FileMemory memory_;
  std::unique_ptr<columnar::TableReader> file_;
  std::span<const columnar::Field> fields_;
  const TableLayout* layout_ = nullptr;
  CsvTimes* times_ = nullptr;
  bool is_local_ = false;
  OrderSurvey orders_;
  DayCache days_;

  size_t rows_ = 0;  ///< That the file has at hand, and the place of the current one.
  size_t row_ = 0;
  uint64_t taken_bytes_ = 0;
  uint64_t text_bytes_ = 0;
  uint64_t row_text_start_ = 0;

  CachedTable* table_ = nullptr;
  std::vector<Slots> slots_;
  uint64_t slots_generation_ = 0;
  std::string time_room_;
  std::string sensor_room_;
  std::string column_room_;
  std::string cell_room_;
};

}  // namespace

std::unique_ptr<Parser> make_columnar_parser(InputFormat format, const ParseJob& job) {
  return std::make_unique<ColumnarParser>(format, job);
}

}  // namespace weft
