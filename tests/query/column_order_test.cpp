#include "query/planning/column_order.hpp"

#include <gtest/gtest.h>

namespace weft {
namespace {

void expect_ascending(ColumnOrder order, const std::vector<std::string>& columns) {
  const TableSettings settings{.families = {{"f", {.column_order = order}}}};
  for (size_t left = 0; left < columns.size(); ++left) {
    for (size_t right = 0; right < columns.size(); ++right) {
      EXPECT_EQ(column_precedes(settings, columns[left], columns[right]), left < right)
          << columns[left] << " and " << columns[right];
    }
  }
}

TEST(ColumnOrder, PutsTheUnnamedFamilyFirst) {
  expect_ascending(ColumnOrder::Utf8, {"a", ":time", "z", "é", "f:10", "f:9", "f1:a"});
}

TEST(ColumnOrder, SortsLongsByValueAndOtherNamesAfter) {
  expect_ascending(ColumnOrder::Long, {"f:-20", "f:-3", "f:007", "f:7", "f:10", "f:1.5", "f:x"});
}

TEST(ColumnOrder, SortsRunsOfDigitsNaturally) {
  expect_ascending(ColumnOrder::Natural,
                   {"f:ch", "f:ch02", "f:ch2", "f:ch2a", "f:ch10", "f:ch100000000000000000000", "f:cha"});
}

TEST(ColumnOrder, SortsUuidsByVersionAndTime) {
  const std::string early = "f:ffffffff-0000-11ee-8000-000000000000";
  const std::string late = "f:00000000-0001-11EE-8000-000000000000";
  const std::string random = "f:aaaaaaaa-0000-4000-8000-000000000000";
  expect_ascending(ColumnOrder::Uuid, {early, late, random, "f:0"});
  expect_ascending(ColumnOrder::TimeUuid, {early, late, "f:0", random});
}

}  // namespace
}  // namespace weft
