#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <cctz/time_zone.h>

#include "query/expression/operation.hpp"
#include "query/influxql/parsing/pattern.hpp"
#include "store/model/time.hpp"
#include "store/model/value.hpp"

// InfluxQL as it was typed, before any name is looked up.

namespace weft::influxql {

/// What a suffix narrows a name or a wildcard to: `::tag`, `::field`, or a field's `::string` or `::boolean` cells.
enum class Role : uint8_t { Any, Tag, Field, Text, Bools };

constexpr bool is_field(Role role) { return role != Role::Any && role != Role::Tag; }

struct Expression {
  enum class Kind : uint8_t {
    Name,       ///< `text`, `role`; `cast` after `::float` or `::integer`
    Wildcard,   ///< `role`
    Regex,      ///< `pattern`
    Number,     ///< `number`, which may be a bool, or null
    Duration,   ///< `number`, in nanoseconds
    String,     ///< `text`
    Call,       ///< `text` in lower case, `operands`
    Operation,  ///< `op` and two `operands`; AND and OR may have more. `=~` is `=` with a Regex
    Input,      ///< Stands for a name or a call once that has been resolved: the value at `slot`
  };

  Kind kind = Kind::Number;
  Operation op = Operation::And;
  Role role = Role::Any;
  ValueType cast = ValueType::Null;
  uint32_t slot = 0;
  Value number;
  std::string text;
  std::optional<Pattern> pattern;
  std::vector<Expression> operands;

  static Expression of_number(Value number) { return {.kind = Kind::Number, .number = number}; }
  static Expression of_string(std::string text) { return {.kind = Kind::String, .text = std::move(text)}; }
  static Expression of_name(std::string name, Role role) {
    return {.kind = Kind::Name, .role = role, .text = std::move(name)};
  }

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  [[nodiscard]] bool is(Operation other) const { return kind == Kind::Operation && op == other; }
  [[nodiscard]] bool is_call(std::string_view name) const { return kind == Kind::Call && text == name; }
  [[nodiscard]] bool is_match() const {
    return (is(Operation::Equal) || is(Operation::NotEqual)) && operands[1].is(Kind::Regex);
  }
};

/// One name, or with a pattern all that match it.
struct NameChoice {
  std::string name;
  std::optional<Pattern> pattern;
  std::string policy;  ///< A measurement's retention policy, if it names one.
};

inline bool any_covers(std::span<const NameChoice> choices, std::string_view name) {
  return std::ranges::any_of(choices, [&](const NameChoice& choice) {
    return choice.pattern ? choice.pattern->found_in(name) : choice.name == name;
  });
}

struct SelectedField {
  Expression expression;
  std::string alias;
};

struct Filling {
  enum class Kind : uint8_t { Null, None, Previous, Linear, Number };

  Kind kind = Kind::Null;
  Value number;
};

/// LIMIT and OFFSET, or SLIMIT and SOFFSET.
struct Page {
  uint64_t limit = 0;  ///< 0 is no limit.
  uint64_t offset = 0;

  /// Whether the item at `place`, from 0, comes after the page.
  [[nodiscard]] bool ends_before(uint64_t place) const { return limit != 0 && place >= offset + limit; }
  [[nodiscard]] bool holds(uint64_t place) const { return place >= offset && !ends_before(place); }
};

/// Any statement. The clauses that its kind does not have stay empty.
struct Statement {
  enum class Kind : uint8_t {
    Select,
    CreateDatabase,
    ShowDatabases,
    ShowRetentionPolicies,
    ShowMeasurements,
    ShowSeries,
    ShowFieldKeys,
    ShowTagKeys,
    ShowTagValues,
  };

  Kind kind = Kind::Select;
  std::string database;  ///< If the statement names one itself.
  std::vector<SelectedField> fields;
  std::vector<NameChoice> measurements;  ///< None means all.
  std::vector<Statement> subqueries;     ///< In place of measurements.
  std::vector<NameChoice> keys;          ///< WITH KEY
  bool keys_excluded = false;            ///< `!=` or `!~` after WITH KEY
  std::optional<Expression> condition;
  std::vector<Expression> dimensions;  ///< GROUP BY
  Filling fill;
  std::optional<bool> descending;  ///< If it has ORDER BY.
  Page rows;
  Page series;
  cctz::time_zone zone;
};

}  // namespace weft::influxql
