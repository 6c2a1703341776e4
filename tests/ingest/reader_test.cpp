#include <algorithm>
#include <functional>
#include <thread>

#include <gtest/gtest.h>
#include <zlib.h>
#include <zstd.h>

#include "ingest/local_clock.hpp"
#include "ingest/text/inflater.hpp"
#include "store/model/error.hpp"
#include "tests/ingest/parsed.hpp"

namespace weft {
namespace {

std::string repeated(int count, std::string_view format) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(format), i, 1700000000 + i, i % 3);
  return text;
}

std::optional<Fault> fault_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.fault();
  }
  return std::nullopt;
}

TEST(Reader, UntimedReadingsShareATimeUnlessTheyWouldOverwrite) {
  const auto times = parse("m,s=a x=1\nm,s=b x=1\nm,s=a y=1\nn,s=a x=1\nm,s=a x=2\nm,s=a y=2,x=3\n").times;
  const Time first = times.at(0);
  EXPECT_EQ(times, (std::vector{first, first, first, first, first + 1, first + 2}));
}

TEST(Reader, UntimedReadingsOfManyRequestsNeverCollide) {
  const std::string body = repeated(110'000, "m v=1\n");
  std::vector<Time> other;
  std::thread thread([&] { other = parse(body).times; });
  const std::vector<Time> own = parse(body).times;
  thread.join();
  EXPECT_TRUE(std::ranges::is_sorted(own));
  other.insert(other.end(), own.begin(), own.end());
  std::ranges::sort(other);
  EXPECT_EQ(std::unique(other.begin(), other.end()) - other.begin(), 220'000);
}

TEST(Reader, ReadersTakeTurnsOnAThreadInBoundedParts) {
  struct Request {
    WriteOptions options;
    std::string body;
    Parsed parsed;
  };
  // So many sensors that the cache is emptied along the way.
  std::vector<Request> requests{
      {options_of("namespace=a"), repeated(70'000, "m,s={0} v={0} {1}\n")},
      {options_of("namespace=b&table=m&sensor_key=s"), repeated(9000, R"({{"s":{2},"v":{0},"time":{1}}})")},
      {options_of("table=m&sensor=x"), repeated(9000, R"({{"s":{2},"v":{0},"time":{1}}})")},
      {options_of("format=csv"), "sensor,v,time\n" + repeated(30'000, "{2},{0},{1}\n")}};
  std::vector<Reader> readers;
  readers.reserve(requests.size());
  for (Request& request : requests)
    readers.emplace_back(request.options, PaddedText(request.body), request.parsed.report);
  Batch batch;
  for (bool more = true; std::exchange(more, false);) {
    for (size_t i = 0; i < readers.size(); ++i, batch.clear()) {
      more = readers[i].read(batch, 16 * kKiB) || more;
      ASSERT_LT(batch.size_bytes(), 100 * kKiB);
      for (const TableName& table : batch.tables()) ASSERT_EQ(table.space, requests[i].options.table.space);
      requests[i].parsed.add(batch);
    }
  }
  for (const Request& request : requests) EXPECT_EQ(request.parsed.rows, parse(request.body, request.options).rows);
  EXPECT_EQ(requests[0].parsed.rows.back(), "m:s=69999@1700069999 v=69999");
  EXPECT_EQ(requests[1].parsed.rows.back(), "m:2@1700008999 v=8999");
  EXPECT_EQ(requests[2].parsed.rows.back(), "m:x@1700008999 s=2 v=8999");
}

TEST(Reader, PiecesReadAsTheWholeDoes) {
  const std::string long_text(700, 'x');
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", repeated(60, "m,s={2} v={0},s=\"a\nb\" {1}\r\nbad\n# " + long_text + "\nm s=\"" + long_text + "\" {1}\n")},
      {"", repeated(60, "{{\"sensor\":{2},\"time\":{1},\n\"s\":\"}}\"}}\n{{\"cut\n{{\"s\":\"" + long_text + "\"}}\n")},
      {"", "[" + repeated(200, R"({{"sensor":{2},"time":{1},"v":{{"w":{0}}}}},)") + "5]"},
      {"records=r", repeated(9, R"({{"sensor":{2},"r":[)" + repeated(40, R"({{{{"time":{1},"v":1}}}},)") + "7]}}\n")},
      {"format=csv", "sensor;time;v;s\r\n" + repeated(200, "{2};{1};{0},5;\"a\n\"\"b\"\r\n{2};x;1\r\n")},
      {"format=csv&charset=euc-jp", "sensor,time,v\n" + repeated(200, "{2},{1},\xB2\xB9\xC5\xD9\n")}};
  for (const auto& [form, body] : cases) {
    const WriteOptions options = options_of(form, {.record_bytes = 200});
    const Parsed whole = parse(body, options);
    ASSERT_GE(whole.rows.size(), 60U) << body << whole.error;
    for (const size_t piece_bytes : {1, 7, 333}) {
      const Parsed pieces = parse_in_pieces(body, options, 500, piece_bytes);
      EXPECT_EQ(pieces.rows, whole.rows) << form;
      EXPECT_EQ(pieces.lines, whole.lines) << form;
      EXPECT_EQ(pieces.refused_lines(), whole.refused_lines()) << form;
    }
  }
}

TEST(Reader, NamesAFileThatIsNotText) {
  using namespace std::string_literals;
  using Case = std::pair<std::string, const char*>;
  for (const auto& [start, kind] : {Case{"PAR1\x15\x04", "Parquet"}, Case{"\xD0\xCF\x11\xE0\xA1\xB1", ".xls"},
                                    Case{"SQLite format 3\0\x10"s, "SQLite"}, Case{"checksumDUCK\x43\0\0"s, "DuckDB"},
                                    Case{"PK\x03\x04", "workbook"}, Case{"\x1F\x8B\x08", "gzip"}}) {
    for (const char* form : {"", "format=csv", "format=csv&charset=latin1"})
      EXPECT_TRUE(parse(start, form).says(kind)) << kind;
  }
  EXPECT_EQ(parse("PAR1,time\n5,1700000000\n", "format=csv&sensor=s").rows, Rows{"s@1700000000 PAR1=5"});
}

TEST(LocalClock, ALiveReadingInTheRepeatedHourIsTheOneNearItsArrival) {
  const TimeReading reading{10 * kHour, 3600};
  EXPECT_EQ(LocalClock().time_of(0, reading, 10 * kHour + kSecond), 10 * kHour);
  EXPECT_EQ(LocalClock().time_of(0, reading, 11 * kHour + kSecond), 11 * kHour);
  EXPECT_EQ(LocalClock().time_of(0, reading, 20 * kHour), 10 * kHour);
}

TEST(Messages, ShareSlots) {
  Batch batch;
  Report report;
  for (int i = 0; i < 100; ++i) {
    std::string message = fmt::format("m,s={} v=1", i % 2);
    read_message({}, PaddedText(message), batch, report);
  }
  EXPECT_EQ(batch.rows().size(), 100U);
  EXPECT_EQ(batch.sensors().size(), 2U);
  EXPECT_EQ(batch.columns().size(), 1U);
}

TEST(Messages, TakeNamesFromTheirTopic) {
  const auto rows = [](std::string payload, TopicNames names, bool timed_only = false) {
    return parse_message(std::move(payload), {}, {std::move(names), timed_only}).rows;
  };
  EXPECT_EQ(rows("21.5\n", {"t", "s", "c"}), Rows{"t:s@now c=21.5"});
  EXPECT_EQ(rows("a b=c", {"", "s", "c"}), Rows{"s@now c='a b=c'"});
  EXPECT_EQ(rows("\"on\"", {"", "s", ""}), Rows{"s@now value='on'"});
  EXPECT_EQ(rows("m v=1", {"", "s", ""}), Rows{"m:s@now v=1"});
  EXPECT_EQ(rows(R"({"x":1,"device":"d"})", {"", "s", "c"}), Rows{"s@now c.x=1 c.device='d'"});
  EXPECT_EQ(rows(R"([{"x":1},{"x":2,"time":1700000000}])", {"", "s", ""}, true), Rows{"s@1700000000 x=2"});
  EXPECT_TRUE(parse_message("a,b\n1,2", options_of("format=csv")).says("time_key"));
}

TEST(TopicPattern, NamesLevelsAndMakesAFilter) {
  const TopicPattern pattern("site/{table}/{sensor}/+/{sensor}/{column...}");
  EXPECT_EQ(pattern.filter(), "site/+/+/+/+/#");
  const TopicNames names = pattern.match("site/power/hall/x/2/relay/0").value();
  EXPECT_EQ((Rows{names.table, names.sensor, names.column}), (Rows{"power", "hall/2", "relay.0"}));
  EXPECT_FALSE(pattern.match("site/power/hall"));
  EXPECT_FALSE(TopicPattern("a/{sensor}").match("a/b/c"));
  EXPECT_FALSE(TopicPattern("#").match("$SYS/load"));
  EXPECT_TRUE(TopicPattern("a/#").match("a"));
  EXPECT_EQ(TopicPattern("$share/g/a/{sensor}").match("a/b").value().sensor, "b");
  for (const char* bad : {"", "a/#/b", "a/x{sensor}", "{sensr}", "a+", "{tag.}", "x{tag.a}", "{tag.a}/{tag.a}",
                          "{tag.a...}", "{sensor...}{tag.a}"}) {
    EXPECT_EQ(fault_of([&] { TopicPattern{bad}; }), Fault::Invalid) << bad;
  }
}

TEST(TopicPattern, ALevelGivesAnAttributeAloneOrBesideAName) {
  const TopicPattern pattern("{tag.tenant}/{sensor}{tag.site}/{tag.hall}/{sensor}");
  EXPECT_EQ(pattern.filter(), "+/+/+/+");
  const TopicNames names = pattern.match("acme/oslo//p1").value();
  EXPECT_EQ(names.sensor, "oslo/p1");
  EXPECT_EQ(names.attributes, (std::vector<Attribute>{{"tenant", "acme"}, {"site", "oslo"}}));
}

TEST(WriteOptions, RefusesBadParameters) {
  for (const char* form : {"senser=a",
                           "format=xml",
                           "table=",
                           "table=a%0Ab",
                           "precision=days",
                           "tz=../etc/passwd",
                           "separator=ab",
                           "decimal=;",
                           "charset=martian",
                           "time_format=%25H:%25M",
                           "time_format=%25Y %25j",
                           "time_format=%25F %25H:%25M %25p",
                           "time_format=%25F %25I:%25M",
                           "time_format=%25s.%25f",
                           "shape=round",
                           "time_format=%25F %25H:%25m",
                           "time_format=%25F %25R - %25R",
                           "header_line=0",
                           "header_line=2x",
                           "duplicates=first"}) {
    EXPECT_EQ(fault_of([&] { options_of(form); }), Fault::Invalid) << form;
  }
}

TEST(WriteOptions, TakesTheFormatFromTheContentTypeUnlessGiven) {
  const auto format = [](const char* type, const char* form = "") {
    return WriteOptions::from(Parameters::from_form(form), {}, type).format;
  };
  EXPECT_EQ(format("Text/CSV; charset=utf-8"), InputFormat::Csv);
  EXPECT_EQ(format("application/x-ndjson"), InputFormat::Json);
  EXPECT_EQ(format("application/senml+json"), InputFormat::Senml);
  EXPECT_EQ(format("application/x-www-form-urlencoded"), std::nullopt);
  EXPECT_EQ(format("application/json", "format=line"), InputFormat::Line);
}

TEST(WriteOptions, TakesTheCharsetFromTheContentTypeUnlessGiven) {
  const auto rows = [](const char* type, const char* form = "") {
    return parse("m s=\"\xC3\xA9\"", WriteOptions::from(Parameters::from_form(form), {}, type)).rows;
  };
  EXPECT_EQ(rows("text/plain; Charset=ISO-8859-1"), Rows{"m:@now s='Ã©'"});
  EXPECT_EQ(rows("text/plain;charset=\"windows-1252\";header=present"), Rows{"m:@now s='Ã©'"});
  EXPECT_EQ(rows("text/plain; charset=UTF-8"), Rows{"m:@now s='é'"});
  EXPECT_EQ(rows("text/plain; charset=binary", "charset=utf-8"), Rows{"m:@now s='é'"});
  EXPECT_EQ(fault_of([&] { rows("text/plain; charset=martian"); }), Fault::Invalid);
}

TEST(WriteOptions, ARequestOverridesItsMapping) {
  EXPECT_EQ(
      with_mapping(Parameters::from_form("mapping=m&keep=a"), Parameters::from_form("keep=b&keep=c&tz=UTC")).to_form(),
      "keep=a&tz=UTC");
}

std::string compressed(Compression compression, std::string text) {
  std::string out(text.size() + 100, '\0');
  if (compression == Compression::Zstd)
    return out.substr(0, ZSTD_compress(out.data(), out.size(), text.data(), text.size(), 1));
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(text.data()),
                  .avail_in = static_cast<uInt>(text.size()),
                  .next_out = reinterpret_cast<Bytef*>(out.data()),
                  .avail_out = static_cast<uInt>(out.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return out.substr(0, stream.total_out);
}

TEST(Inflater, StreamsWithinItsLimit) {
  const std::string text = repeated(20'000, "m v={0} {1}\n");
  for (const Compression compression : {Compression::Gzip, Compression::Zstd}) {
    const std::string input = compressed(compression, text) + compressed(compression, "end");
    std::string output;
    const auto inflate = [&](std::string_view bytes, size_t limit, size_t step) {
      return fault_of([&] {
        Inflater inflater(compression, limit);
        output.clear();
        for (size_t at = 0; at < bytes.size(); at += step) inflater.append(bytes.substr(at, step), output);
        inflater.finish();
      });
    };
    for (const size_t step : {size_t{3}, input.size()}) {
      EXPECT_EQ(inflate(input, text.size() + 3, step), std::nullopt);
      EXPECT_TRUE(output == text + "end");
      EXPECT_EQ(inflate(input, text.size() + 2, step), Fault::TooLarge);
    }
    EXPECT_EQ(inflate(input, 1000, input.size()), Fault::TooLarge);
    EXPECT_LE(output.size(), 1000U);
    EXPECT_EQ(inflate(input.substr(0, input.size() - 1), kMiB, 999), Fault::Invalid);
    EXPECT_EQ(inflate("plain text", kMiB, 999), Fault::Invalid);
    EXPECT_EQ(inflate("", kMiB, 999), std::nullopt);
  }
}

TEST(Inflater, TellsTheWindowThatAStreamAsksFor) {
  std::string output;
  Inflater inflater(Compression::Zstd, kMiB);
  inflater.append(std::string("\x28\xB5\x2F\xFD\x00\x78\x10\x00\x00ok", 11), output);
  EXPECT_GE(inflater.window_bytes(), 32 * kMiB);
  EXPECT_LT(inflater.window_bytes(), 33 * kMiB);
}

TEST(Inflater, TakesAZstdWindowOf128MebibytesButNoMore) {
  std::string output;
  const auto inflate = [&](char window) {
    const std::string frame = std::string("\x28\xB5\x2F\xFD\x00", 5) + window + std::string("\x11\x00\x00ok", 5);
    return fault_of([&] { Inflater(Compression::Zstd, kMiB).append(frame, output); });
  };
  EXPECT_EQ(inflate('\x88'), std::nullopt);
  EXPECT_EQ(output, "ok");
  EXPECT_EQ(inflate('\x90'), Fault::TooLarge);
}

}  // namespace
}  // namespace weft
