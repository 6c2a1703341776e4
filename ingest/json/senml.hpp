#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/hash_tables.hpp"
#include "ingest/json/fields.hpp"
#include "store/model/time_reading.hpp"

namespace weft {

/// A SenML record with its pack's base fields applied. Its texts last until the next record is read.
struct SenmlRecord {
  std::string_view base_name;
  std::optional<std::string_view> name;
  std::string_view unit;
  std::optional<Time> time;
  bool counts_from_now = false;
  std::optional<Value> value;
  std::optional<Value> sum;
};

/// What is wrong with a record's field.
struct SenmlProblem {
  std::string_view label;
  const char* words = nullptr;  ///< Null if nothing is.
};

/// Reads the records of one pack (RFC 8428) in turn, since each may set base fields for those that follow.
/// After a base field that cannot be read, records are refused until it is set again.
class SenmlPack {
 public:
  SenmlProblem resolve(std::span<const JsonField> fields, SenmlRecord& record);
  /// Takes the place of `resolve` for a record that is not sound JSON.
  void skip(std::string_view text);
  [[nodiscard]] std::string_view base_name() const { return base_name_; }

 private:
  void lose_base(std::string_view label);

  std::string base_name_;
  std::string base_unit_;
  TimeReading base_time_;
  double base_value_ = 0;
  double base_sum_ = 0;
  std::vector<std::string_view> lost_labels_;
};

/// The names that have several units within their pack. It sees all of a body's records before it is asked.
class SenmlUnits {
 public:
  explicit SenmlUnits(std::pmr::memory_resource& memory) : first_units_(&memory), mixed_(&memory) {}

  /// `pack` counts the body's packs.
  void see(uint64_t pack, const SenmlRecord& record);
  [[nodiscard]] bool is_mixed(uint64_t pack, const SenmlRecord& record) const;

 private:
  uint64_t pack_ = 0;
  HashMap<uint64_t> first_units_;  ///< Of the names in that pack.
  HashSet mixed_;
};

bool has_senml_base_name(std::span<const JsonField> fields);
bool has_senml_name_and_value(std::span<const JsonField> fields);

}  // namespace weft
