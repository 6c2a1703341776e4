#pragma once

#include <optional>
#include <span>
#include <string>

#include "ingest/json/fields.hpp"
#include "ingest/json/roles.hpp"
#include "ingest/json/senml.hpp"
#include "ingest/parser.hpp"
#include "ingest/text/time_format.hpp"

namespace weft {

/// Objects, arrays of them and documents that hold such an array: as readings, or as SenML records.
class JsonParser final : public Parser {
 public:
  explicit JsonParser(const ParseJob& job);

 private:
  using Fields = std::span<const JsonField>;

  /// Where the next record is looked for.
  struct Array {
    bool open = false;
    uint64_t place = 0;  ///< Of the last element.
  };
  /// A document whose `records` are being read, and what it says for all of them.
  struct Document {
    const char* records_end;
    const char* end;
    uint64_t lines;
    std::optional<std::string> sensor;
    std::optional<Time> time;
    bool time_is_bad = false;
  };
  enum class Kind : uint8_t { Unknown, Readings, Senml };

  // In parser.cpp: from text to records.
  bool parse(const char* stop) override;
  void finish() override;
  void start_pack();
  bool take_value();
  void take_record_of_document();
  bool take_record(const char* end, uint64_t line);
  const char* read_sound_object(const char* end);
  bool read_fields(std::string_view record);
  bool add_record(uint64_t line);
  void open_document(std::string_view text, uint64_t line);
  bool read_envelope(std::string_view text, std::string_view records, Document& document);

  // In reading.cpp: from a record's fields to a row. What returns false or null has given a reason.
  bool add_reading(Fields fields, uint64_t line);
  bool read_time(const JsonRoles& roles, std::optional<Time>& time);
  bool read_time(const Value& value, std::optional<Time>& time);
  bool find_time_of_untimed(Fields fields, std::optional<Time>& time);
  CachedMember* find_sensor(Fields fields, const JsonRoles& roles);
  /// For a refusal. Empty if that leaves the default.
  std::string_view sensor_named_by(Fields fields);
  std::optional<std::string_view> sensor_in(const JsonRoles& roles);
  /// The parts that are there, joined; nothing if none is.
  std::optional<std::string_view> joined(const JsonRoles::Parts& parts, char mark);
  bool add_cells(Fields fields, JsonRoles& roles);
  bool add_plain_cell(const JsonField& field);
  bool may_be_wide(Fields fields);
  bool may_be_empty(Fields fields);
  bool because_of_absent_key(std::string_view parameter, std::string_view key, Fields fields);
  [[nodiscard]] bool looks_like_senml(Fields fields) const;
  bool add_senml(Fields fields, uint64_t line);

  JsonFields* fields_ = nullptr;
  CachedTable* table_ = nullptr;
  Array array_;
  std::optional<Document> document_;
  uint64_t document_place_ = 0;
  bool guesses_ends_ = true;
  Kind kind_ = options_.format == InputFormat::Senml ? Kind::Senml : Kind::Unknown;  ///< The first sound record tells.
  SenmlPack pack_;
  SenmlUnits* units_ = nullptr;  ///< Null if the body had no survey.
  uint64_t packs_ = 0;
  int32_t repeat_seconds_ = 0;  ///< Of the time last read.
  bool is_local_ = options_.zone != cctz::time_zone();
  std::optional<TimeFormat> time_format_;
  std::string joined_;
  std::string column_;
};

}  // namespace weft
