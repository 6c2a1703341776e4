#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/ingest/parsed.hpp"

namespace weft {
namespace {

using testing::ElementsAre;

const std::string kNarrow =
    "#group,false,false,true,true,false,false,true,true,true,true\r\n"
    "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string,string\r\n"
    "#default,_result,,,,,,,,,\r\n"
    ",result,table,_start,_stop,_time,_value,_field,_measurement,room,floor\r\n";

std::string narrow_row(std::string_view seconds, std::string_view rest) {
  return fmt::format(",,0,1970-01-01T00:00:00Z,2030-01-01T00:00:00Z,1970-01-01T00:00:{}Z,{}\r\n", seconds, rest);
}

TEST(AnnotatedCsv, GivesEachTableItsOwnTypesAndTags) {
  const std::string body = kNarrow + narrow_row("01", "19,celsius,air,\"hall, east\",01") +
                           narrow_row("02.000000001", "NaN,celsius,air,lab,") + narrow_row("03", "1.234,bar,air,lab,") +
                           "\r\n#group,false,false,false,false,true,true,true\r\n"
                           "#datatype,string,long,dateTime:RFC3339Nano,string,string,string,string\r\n"
                           "#default,_result,,,,,door,\r\n"
                           ",result,table,_time,_value,_field,_measurement,sensor\r\n"
                           ",,1,1970-01-01T00:00:04.5Z,007 ,code,,front\r\n"
                           ",,1,1970-01-01T00:00:05Z,\"two\nlines\",code,,front\r\n"
                           "\r\n#datatype,string,long,dateTime:RFC3339,long,string,string\r\n"
                           ",result,table,_time,_value,_field,_measurement\r\n"
                           ",,2,1970-01-01T00:00:06Z,-9007199254740993,time,meter\r\n"
                           ",,2,1970-01-01T00:00:07Z,1.5,n,meter\r\n";
  for (const auto* form : {"", "format=csv", "format=csv&duplicates=last"}) {
    const Parsed parsed = parse(body, form);
    EXPECT_THAT(parsed.rows, ElementsAre("air:floor=01,room=hall\\,\\ east@1 celsius=19", "air:room=lab@3 bar=1.234",
                                         "door:front@4.5 code='007 '", "door:front@5 code='two\nlines'",
                                         "meter:@6 :time=-9007199254740993i"));
    EXPECT_THAT(parsed.refused_lines(), ElementsAre(20));
    EXPECT_TRUE(parsed.says("\"1.5\", which is not a \"long\""));
  }
}

TEST(AnnotatedCsv, TakesTheGroupOfAPivotedTableAsItsTags) {
  const Parsed parsed = parse(
      "#group,false,false,false,true,true,false,false,false,false\n"
      "#datatype,string,long,dateTime:RFC3339,string,string,string,unsignedLong,boolean,double\n"
      ",result,table,_time,_measurement,id,state,table,on,_value\n"
      ",,0,1970-01-01T00:00:01Z,pump,7,idle,18446744073709551615,true,2\n"
      ",,0,1970-01-01T00:00:02Z,pump,7,,,false,\n");
  EXPECT_THAT(parsed.rows, ElementsAre("pump:id=7@1 state='idle' table=18446744073709551615u on=true value=2",
                                       "pump:id=7@2 on=false"));
}

TEST(AnnotatedCsv, ReadsFluxWithoutItsAnnotations) {
  const Parsed parsed = parse(
      ",result,table,_time,_value,_field,_measurement,id\n,_result,0,1970-01-01T00:00:01Z,2.5,v,m,01\n\n"
      ",result,table,_time,_value,_field,_measurement,site\n,_result,1,1970-01-01T00:00:01Z,on,v,m,x\n",
      "format=csv");
  EXPECT_THAT(parsed.rows, ElementsAre("m:id=01@1 v=2.5", "m:site=x@1 v='on'"));
}

TEST(AnnotatedCsv, FollowsTheAnnotationsOfInfluxWrite) {
  EXPECT_THAT(parse("#constant measurement,tank\n#constant tag,site,north\n#timezone -0100\n"
                    "#datatype tag,field,ignored,\"double:,.\",\"boolean:ja:nein\",duration,dateTime:2006-01-02\n"
                    "#default 9,,,,,,\n\nid,raw,note,litres,full,ran,day\n# a comment\n"
                    ",12i,x,\"1.200,5\",nein,2ms,1970-01-02\n")
                  .rows,
              ElementsAre("tank:id=9,site=north@90000 raw=12i litres=1200.5 full=false ran=2000000i"));
  EXPECT_THAT(
      parse("sep=;\nm|measurement;at|tag|roof;n|long:strict|0;t|dateTime:number\nwind;;;5\n", "format=csv&precision=s")
          .rows,
      ElementsAre("wind:at=roof@5 n=0i"));
  EXPECT_THAT(
      parse("#datatype double,dateTime:02.01.2006\nv,t\n1,02.01.1970\n", "sensor=a&time_format=%25d.%25m.%25Y").rows,
      ElementsAre("a@86400 v=1"));
}

TEST(AnnotatedCsv, RefusesByNameWhatItCannotFollow) {
  for (const auto& [body, words] : std::vector<std::pair<std::string, std::string>>{
           {"#concat,string,name,${a} ${b}\n#datatype string,string,time\na,b,t\n", "#concat"},
           {"#datatype double,dateTime:02.01.2006\nv,t\n", "time_format"},
           {"#datatype float,time\nv,t\n", "no datatype \"float\""},
           {"#datatype tag,tag,double,time\na,a,v,t\n", "\"a\" twice"},
           {"#datatype,string,long,dateTime:RFC3339,double\n,result,table,_stop,_value\n", "no time"},
           {kNarrow + narrow_row("01", "1,v,m,a,1") + narrow_row("01", "2,v,m,a,1"), "lines 5 and 6"}}) {
    const Parsed parsed = parse(body);
    EXPECT_THAT(parsed.error, testing::HasSubstr(words));
    EXPECT_TRUE(parsed.rows.empty());
  }
}

TEST(AnnotatedCsv, ABadTableOrAnErrorCostsOnlyItsOwnRows) {
  const Parsed parsed =
      parse(kNarrow + narrow_row("01", "1,v,m,a,") + "#datatype,odd,time\n,v,t\n,1,2\n" + kNarrow +
            narrow_row("02", "2,v,m,a,") + "\n#datatype,string,long\n,error,reference\n,out of memory,897\n");
  EXPECT_THAT(parsed.rows, ElementsAre("m:room=a@1 v=1", "m:room=a@2 v=2"));
  EXPECT_THAT(parsed.refused_lines(), ElementsAre(8, 17));
  EXPECT_TRUE(parsed.says("no datatype \"odd\"") && parsed.says("out of memory"));
}

TEST(AnnotatedCsv, IsPlainCsvWhenItsColumnsAreNamedOrItOnlyHasComments) {
  EXPECT_THAT(
      parse(kNarrow + narrow_row("01", "1,v,m,a,2"), "format=csv&time_key=_time&sensor_key=room&keep=_value").rows,
      ElementsAre("a@1 _value=1"));
  EXPECT_THAT(parse("#group north\n#timezone UTC\ntime,v\n1970-01-02T00:00Z,1\n", "format=csv&sensor=a").rows,
              ElementsAre("a@86400 v=1"));
}

TEST(AnnotatedCsv, ReadsTheSameInPieces) {
  std::string body;
  for (int table = 0; table < 300; ++table) {
    body += kNarrow + narrow_row("01", fmt::format("1,v,m,{},", table)) + "\r\n";
  }
  const WriteOptions options = options_of("format=csv", {.record_bytes = 200});
  const Rows whole = parse(body, options).rows;
  EXPECT_EQ(whole.size(), 300U);
  for (const size_t piece_bytes : {1, 97, 4096})
    EXPECT_EQ(parse_in_pieces(body, options, 1000, piece_bytes).rows, whole);
}

}  // namespace
}  // namespace weft
