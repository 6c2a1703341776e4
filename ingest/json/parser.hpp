#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "ingest/json/fields.hpp"
#include "ingest/parser.hpp"
#include "ingest/text/time_format.hpp"

namespace weft {

/// Objects, arrays of them and documents that hold such an array: as readings, or as SenML records.
class JsonParser final : public Parser {
 public:
  using Parser::Parser;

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
  /// The fields that won each role.
  struct Roles {
    using Parts = std::array<const JsonField*, kMaxKeyParts>;
    Parts sensor{};
    Parts time{};
    const JsonField* column = nullptr;
    const JsonField* value = nullptr;

    const JsonField*& holder(const KeyClaim& claim);
  };
  /// What earlier SenML records set for later ones.
  struct SenmlBase {
    std::optional<std::string> name;
    TimeReading time;
    std::optional<double> value;
    std::optional<double> sum;
  };

  // In json_parser.cpp: from text to records.
  bool parse(const char* stop) override;
  void finish() override;
  bool take_value();
  void take_record_of_document();
  bool take_record(const char* end, uint64_t line);
  void open_document(std::string_view text, uint64_t line);
  bool read_envelope(std::string_view text, std::string_view records, Document& document);
  bool read_fields(std::string_view record);

  // In json_reading.cpp: from a record's fields to a row.
  bool add_reading(Fields fields, uint64_t line);
  bool add_plain_cell(const JsonField& field);
  bool add_cells(Fields fields, Roles& roles);
  static Roles roles_in(Fields fields);
  /// The parts that are there, joined; nothing if none is.
  std::optional<std::string_view> joined(const Roles::Parts& parts, char mark);
  bool read_time(const Roles& roles, std::optional<Time>& time);

  // In json_senml.cpp.
  [[nodiscard]] bool looks_like_senml(Fields fields) const;
  bool add_senml(Fields fields, uint64_t line);

  JsonFields* fields_ = nullptr;
  CachedTable* table_ = nullptr;
  Array array_;
  std::optional<Document> document_;
  uint64_t document_place_ = 0;
  bool guesses_ends_ = true;
  bool is_first_record_ = true;
  std::optional<SenmlBase> senml_;
  std::optional<TimeFormat> time_format_;
  std::string joined_;
  std::string column_;
};

}  // namespace weft
