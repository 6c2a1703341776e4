#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "columnar/schema.hpp"
#include "query/output/columnar/survey.hpp"

namespace weft {

/// Throws Fault::Unavailable. On a cluster, a second pass over a page may meet readings that the first did not.
[[noreturn]] void fail_for_changed_page();

/// How a file's times are written.
struct TimestampStyle {
  Duration unit = 1;
  std::string zone;
};

/// Which of a file's fields takes each part of a page's rows.
struct FileLayout {
  /// A field of names, and the place of each group's or column's among its labels.
  struct Labels {
    size_t field;
    std::vector<uint32_t> places;

    static constexpr uint32_t kUnseen = UINT32_MAX;
    [[nodiscard]] uint32_t place_of(uint32_t each) const {
      if (each >= places.size() || places[each] == kUnseen) fail_for_changed_page();
      return places[each];
    }
  };
  struct Values {
    size_t field;
    ValueType type;
    bool holds_times = false;
    std::optional<size_t> overflow;  ///< The field `NAME.text`.
    bool has_literals = false;
  };

  /// `cursor` goes in the metadata. The labels are the heading's text.
  FileLayout(const Heading& heading, const PageSurvey& survey, const TimestampStyle& times,
             const std::optional<std::string>& cursor);

  /// With what a writer makes of it.
  [[nodiscard]] size_t size_bytes() const;

  columnar::Schema schema;
  Duration time_unit;
  std::optional<Labels> table;
  std::optional<size_t> time;
  std::optional<Labels> sensor;
  std::optional<Labels> column;
  std::vector<Values> values;  ///< As `PageSurvey::types`.
};

}  // namespace weft
