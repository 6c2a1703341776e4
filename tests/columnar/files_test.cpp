#include <random>

#include <gmock/gmock.h>

#include "columnar/annotations.hpp"
#include "columnar/cell_layout.hpp"
#include "columnar/column_types.hpp"
#include "columnar/parquet/fields.hpp"
#include "columnar/parquet/thrift_bytes.hpp"
#include "columnar/table_reader.hpp"
#include "columnar/table_writer.hpp"
#include "store/model/batch.hpp"
#include "store/model/limits.hpp"

namespace weft::columnar {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Cell = std::tuple<ValueType, uint64_t, std::string>;
using Table = std::vector<std::vector<Cell>>;  ///< By field, then by row.

const Schema kSchema{{{"time", Type::Timestamp, false, "UTC"},
                      {.name = "label", .type = Type::Label, .nullable = false, .labels = {"", "0001", "küche"}},
                      {"float", Type::Float},
                      {"int", Type::Int},
                      {"uint", Type::Uint},
                      {"bool", Type::Bool},
                      {"text", Type::Text}},
                     {{"key", "value"}}};

/// Makes files of random cells. Each batch has its own share of nulls, length of runs and spread of values.
class RandomFile {
 public:
  RandomFile(bool is_parquet, unsigned seed, size_t most_rows) : random_(seed), table_(kSchema.fields.size()) {
    const auto writer = is_parquet ? parquet_writer(kSchema, size_t{1} << (8 + random_() % 18)) : arrow_writer(kSchema);
    writer->begin(bytes_);
    for (size_t batches = 1 + random_() % 4; batches > 0; --batches) {
      const size_t rows = 1 + random_() % most_rows;
      std::vector<Array> arrays;
      for (size_t field = 0; field < table_.size(); ++field) arrays.push_back(array_of(field, rows));
      writer->write(arrays, bytes_);
    }
    writer->end(bytes_);
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  Array array_of(size_t place, size_t rows) {
    const Field& field = kSchema.fields[place];
    const uint64_t null_quarters = field.nullable ? random_() % 2 * (random_() % 5) : 0;
    const uint64_t run = 1 + random_() % 2 * (random_() % 100);
    const uint64_t mask = ~uint64_t{0} >> random_() % 64;
    Array array;
    for (uint64_t row = 0, number = 0; row < rows; ++row) {
      if (row % run == 0) number = random_() & mask;
      const bool is_present = random_() % 4 >= null_quarters;
      if (null_quarters > 0) array.present.push_back(is_present ? 1 : 0);
      array.values.push_back(0);
      table_[place].push_back(is_present ? cell_of(field, number, array) : Cell{});
    }
    return array;
  }

  static Cell cell_of(const Field& field, uint64_t number, Array& array) {
    uint64_t& bits = array.values.back();
    switch (field.type) {
      case Type::Label:
        return {ValueType::String, 0, std::string(field.labels[bits = number % 3])};
      case Type::Text: {
        const std::string text = number % 7 == 0 ? "" : std::to_string(number);
        bits = store_text(array.strings, text);
        return {ValueType::String, 0, text};
      }
      case Type::Float:
        return {ValueType::Float, bits = Value::of_float(static_cast<double>(number) / -10).bits, ""};
      case Type::Bool:
        return {ValueType::Bool, bits = number % 2, ""};
      default:
        return {field.type == Type::Uint ? ValueType::Uint : ValueType::Int, bits = number, ""};
    }
  }

  std::mt19937_64 random_;
  Table table_;
  std::string bytes_;
};

/// Counts the most that is held at once.
class CountedMemory final : public std::pmr::memory_resource {
 public:
  size_t most_bytes = 0;

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    most_bytes = std::max(most_bytes, bytes_ += bytes);
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    bytes_ -= bytes;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  size_t bytes_ = 0;
};

Table read_all(bool is_parquet, std::string_view bytes, CountedMemory& memory) {
  const auto reader = is_parquet ? open_parquet(bytes, memory) : open_arrow(bytes, memory);
  Table table(reader->schema().fields.size());
  while (const size_t rows = reader->next()) {
    for (size_t field = 0; field < table.size(); ++field) {
      for (size_t row = 0; row < rows; ++row) {
        const Value& cell = reader->cell(row, field);
        table[field].emplace_back(cell.type, cell.bits, cell.text);
      }
    }
  }
  return table;
}

class Files : public testing::TestWithParam<bool> {
 protected:
  CountedMemory memory_;
};

INSTANTIATE_TEST_SUITE_P(Columnar, Files, testing::Bool(), [](auto each) { return each.param ? "Parquet" : "Arrow"; });

TEST_P(Files, EveryTypeComesBackExactly) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const RandomFile file(GetParam(), seed, seed < 2 ? 70'000 : 400);
    ASSERT_TRUE(read_all(GetParam(), file.bytes(), memory_) == file.table()) << "seed " << seed;
  }
}

TEST_P(Files, AnyByteMayBeAHugeSizeAndCostsNoMemory) {
  const RandomFile file(GetParam(), 3, 12);
  size_t refusals = 0;
  for (size_t place = 0; place < file.bytes().size(); ++place) {
    for (const std::string_view huge :
         {"\xFF\xFF\xFF\x7F"sv, "\xFE\xFF\xFF\x7F"sv, "\xFC\xFF\xFF\xFF\x03"sv, "\x7F"sv}) {
      try {
        read_all(GetParam(), std::string(file.bytes()).replace(place, huge.size(), huge), memory_);
      } catch (const Error& error) {
        ASSERT_EQ(error.fault(), Fault::Invalid) << error.what();
        ++refusals;
      }
    }
  }
  EXPECT_GT(refusals, file.bytes().size());
  EXPECT_LT(memory_.most_bytes, 2 * kMiB);
}

TEST_P(Files, WeftsOwnIsRefusedWhereverItIsCut) {
  std::string bytes;
  const Schema schema{{{"value", Type::Int}}, Annotations{"rows"}.to_metadata()};
  const auto writer = GetParam() ? parquet_writer(schema, 1) : arrow_writer(schema);
  const std::vector<Array> arrays{{{1, 2, 3}}};
  writer->begin(bytes);
  writer->write(arrays, bytes);
  writer->write(arrays, bytes);
  writer->end(bytes);
  EXPECT_EQ(read_all(GetParam(), bytes, memory_)[0].size(), 6);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(read_all(GetParam(), bytes.substr(0, size), memory_), Error) << size;
  }
}

TEST(Parquet, AFooterThatClaimsHugeCountsIsRefusedOnOpening) {
  parquet::FileMetaData footer = footer_of({{{"value", Type::Int}}});
  parquet::RowGroup group;
  group.columns.emplace_back().__isset.metadata = true;
  group.rows = footer.rows = int64_t{1} << 60;
  std::string groups;
  append_thrift(group, groups);
  const auto open_with = [&](size_t count) {
    std::string bytes = "PAR1";
    append_footer(footer, groups, count, bytes);
    open_parquet(bytes);
  };
  EXPECT_THAT([&] { open_with(1); }, ThrowsMessage<Error>(HasSubstr("claims 1152921504606846976 rows")));
  EXPECT_THAT([&] { open_with(2'000'000'000); }, ThrowsMessage<Error>(HasSubstr("makes no sense")));
}

TEST(CellLayout, ADecimalIsTheNearestFloatOrAnExactInteger) {
  const auto decimal = [](std::string_view bytes, int64_t scale) {
    return CellLayout{CellLayout::Kind::BigEndianDecimal, 0, scale}.value_of(bytes);
  };
  EXPECT_EQ(decimal("\x08\x52", 2), Value::of_float(21.3));
  EXPECT_EQ(decimal("\xFF", 3), Value::of_float(-0.001));
  EXPECT_EQ(decimal("\x07", -2), Value::of_float(700));
  EXPECT_EQ(decimal("\x80\0\0\0\0\0\0\0"sv, 0), Value::of_int(INT64_MIN));
  EXPECT_EQ(decimal("\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"sv, 0), Value::of_uint(UINT64_MAX));
  EXPECT_EQ(decimal("\x01\x40\0\0\0\0\0\x0A"sv, 1), Value::of_int(9'007'199'254'740'993));
  EXPECT_EQ(decimal("\x01\0\0\0\0\0\0\0\0"sv, 18), Value::of_float(18.446744073709551616));
}

TEST(TypesSeen, OnlyWhatTheTypeCannotHoldOverflows) {
  const auto seen = [](std::initializer_list<Value> values) {
    TypesSeen types;
    for (const Value& value : values) types.note(value.type, value.bits);
    return std::tuple(types.type(), types.has_overflow(), types.has_literals());
  };
  const Value half = Value::of_float(0.5);
  const Value odd = Value::of_int(-9'007'199'254'740'993);
  EXPECT_EQ(seen({}), std::tuple(Type::Float, false, false));
  EXPECT_EQ(seen({odd}), std::tuple(Type::Int, false, false));
  EXPECT_EQ(seen({half, Value::of_int(INT64_MIN)}), std::tuple(Type::Float, false, false));
  EXPECT_EQ(seen({half, odd}), std::tuple(Type::Float, true, true));
  EXPECT_EQ(seen({half, Value::of_uint(UINT64_MAX)}), std::tuple(Type::Float, true, true));
  EXPECT_EQ(seen({odd, Value::of_string("")}), std::tuple(Type::Int, true, false));
  EXPECT_EQ(seen({Value::of_uint(1), Value::of_bool(true)}), std::tuple(Type::Uint, true, true));
  EXPECT_EQ(seen({Value::of_bool(true), Value::of_string("")}), std::tuple(Type::Bool, true, false));
}

TEST(Literals, TextThatLooksLikeOneStaysText) {
  for (const std::string_view text : {"true", "12", "007", "-0", "\"", "\"\"", "\"true\"", "", "error"}) {
    EXPECT_EQ(from_literal(as_literal(Value::of_string(text))), Value::of_string(text));
  }
  EXPECT_EQ(as_literal(Value::of_string("error")), "error");
  EXPECT_EQ(as_literal(Value::of_string("true")), "\"true\"");
  EXPECT_EQ(from_literal("18446744073709551615"), Value::of_uint(UINT64_MAX));
}

}  // namespace
}  // namespace weft::columnar
