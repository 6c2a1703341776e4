#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/ingest/parsed.hpp"

namespace weft {
namespace {

using Lines = std::vector<uint64_t>;

Parsed csv(std::string body, const std::string& form = "sensor=s") {
  return parse(std::move(body), "format=csv&" + form);
}

void expect_rows(const std::string& body, const Rows& rows, const std::string& form = "sensor=s") {
  const Parsed parsed = csv(body, form);
  EXPECT_EQ(parsed.rows, rows) << body << "\n" << parsed.error;
  EXPECT_EQ(parsed.refused_lines(), Lines{}) << body;
}

void expect_refused(const std::string& body, std::string_view words, const std::string& form = "sensor=s") {
  const Parsed parsed = csv(body, form);
  EXPECT_EQ(parsed.rows, Rows{}) << body;
  EXPECT_NE(parsed.error.find(words), std::string::npos) << body << "\n" << parsed.error;
}

TEST(Csv, NeverTakesADateFromBeyondTheHeader) {
  expect_refused("v,time\n9.5,12:00,2024-06-13\n4.5,13:00,2024-06-13\n", "only a time of day");
}

TEST(Csv, ReadsTheSameReadingsHoweverTheyAreSaved) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma)
  for (const char* body : {
           "time,t\n2024-06-13 12:00,21.5\n2024-06-13 13:00,22",
           "time,t\r2024-06-13 12:00,21.5\r2024-06-13 13:00,22\r",
           "\xEF\xBB\xBFTime;t;;\r\n13.06.2024 12:00;21,5;;\r\n;;;\r\n13.06.2024 13:00;22;;\r\n",
           "\"time\";\"t\"\n\"2024-06-13 12:00\";\"21,5\"\n\"2024-06-13 13:00\";\"22\"\n",
           "\"time\"\t\"t\"\n\"2024-06-13 12:00\"\t21.5\n\"2024-06-13 13:00\"\t22\n",
           "sep=;\nwhen;t\n2024/6/13 12:00;21.5\n2024/6/13 13:00;22\n",
           "t\ttime\n21,5\t1718280000\n22\t1718283600000\n",
           " time , t \n \"2024-06-13T12:00Z\" , \"21,5\"\n2024-06-13T15:00+02:00, +22\n",
           "Shed logger\nExported:,2024-07-01\nDate,2024-07-01\n\ntime,t\n,°C\nUTC,Avg\n6/13/2024 12:00 "
           "PM,21.5\n6/13/2024 1:00:00 PM,22\n",
           "Date,2024-07-01\nTime,08:15\ntimestamp,t\n2024-06-13 12:00,21.5\n2024-06-13 13:00,22\n",
           "Time,UTC\n\ntimestamp,t\n2024-06-13 12:00,21.5\n2024-06-13 13:00,22\n",
           "Serial,4471\nwhen,t\n2024-06-13 12:00,21.5\n2024-06-13 13:00,22\n",
           "t,time\n21.5,2024-06-13 12:00\n\nt,time\n22,2024-06-13 13:00\n",
           "Logger;X1\n\nZeit;t\n13-Jun-2024 12:00;21,5\n13 June 2024, 13:00;22\n",
           "\"TOA5\",\"Hut\",\"CR300\",\"17\",\"OS\",\"CPU:a\",\"9\",\"Hourly\"\n\"TIMESTAMP\",\"t\"\n\"TS\",\"Deg "
           "C\"\n\"\",\"Smp\"\n"
           "\"2024-06-13 12:00:00\",21.5\n\"2024-06-13 12:30:00\",\"NAN\"\n\"2024-06-13 13:00:00\",22\n",
           "\"date\",\"t\"\n\"1\",\"2024-06-13 12:00:00\",21.5\n\"2\",\"2024-06-13 13:00:00\",22\n",
           ",time,t\n0,2024-06-13 12:00:00,21.5\n1,2024-06-13 13:00:00,22\n",
           ",t\n2024-06-13 12:00:00,21.5\n2024-06-13 13:00:00,22\n",
           "Date;Time;t\n13/06/2024;12.00.00;21,5\n13/06/2024;13.00.00;22\n",
           "Datum;Uhrzeit;t\n13.06.2024;12:00;21,5\n13.06.2024;13:00;22\n",
           "Time,t,Date\n12:00,21.5,\"Jun 13, 2024\"\n1:00 pm,22,\"Jun 13, 2024\"\n",
           "time,t\n6/13/24 12:00,21.5\n6/13/24 13:00,22\n",
           "# logger\ntime,t\n2024-06-13 12:00,21.5\n# restarted\ntime,t\n2024-06-13 13:00,22\n",
       }) {
    expect_rows(body, {"s@1718280000 t=21.5", "s@1718283600 t=22"});
  }
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

TEST(Csv, TellsATitleAsWideAsTheDataFromTheHeader) {
  const std::string data = "2024-06-13 12:00,21.5,48\n2024-06-13 13:00,22,47\n";
  const Rows rows{"s@1718280000 t=21.5 h=48", "s@1718283600 t=22 h=47"};
  for (const char* top :
       {"Site,Roof,North,Mast\nLocal time,t,h\n,°C,%\n", "Site,Roof,North\n\nwhen,t,h\n",
        "Logger,4471,Roof\ntime,t,h\n", "time,t,h\nUTC,K,hPa\n", "Site,Roof\nwhen,t,h\n", "when,t,h\n,-,-\n",
        "when,t,h\n[yyyy-mm-dd],[K],[%]\n", "# by a tool, v2, at home\ntime,t,h\n"}) {
    expect_rows(top + data, rows);
  }
}

TEST(Csv, AsksWhichOfStackedRowsHoldsTheNames) {
  const std::string data = "2024-06-13 12:00,21.5,48\n2024-06-13 13:00,22,47\n";
  const Rows rows{"s@1718280000 t=21.5 h=48", "s@1718283600 t=22 h=47"};
  using Case = std::pair<std::string, int>;
  for (const auto& [top, line] :
       {Case{"Site,Roof,North\nwhen,t,h\n", 2}, Case{"when,t,h\nlocal,Celsius,percent\n", 1},
        Case{"when,t,h\r\r\nlocal,K,hPa\r\r\n2024-06-13 11:00,,NA\r\r\n", 1}, Case{"Date,Operator,Site\ntime,t,h\n", 2},
        Case{",t,h\nTimestamp,degC,percent\n", 1}, Case{"time,Mast,Mast\nlocal,t,h\n,K,%\n", 2},
        Case{"Name,t,h\nTime,degC,percent\n", 1},
        Case{",Mast,Mast\n,t,h\n,Analog,Analog\nYYYY-MM-DD hh:mm,[C],[%]\n", 2}}) {
    expect_refused(top + data, "header_line=N");
    expect_rows(top + data, rows, fmt::format("sensor=s&header_line={}", line));
  }
  expect_refused(",4471,4472\nTime,kWh,kWh\n" + data, "header_line=N");
  expect_refused("Site,Roof,North\nwhen,t,h\n" + data, R"(line 1 ("Roof") or 2 ("t"))");
  expect_rows("Date,Operator,Site\ntime,t,h\n" + data, rows, "sensor=s&time_key=time");
  std::string titles;
  for (int line = 0; line < 1000; ++line) titles += "2024-01-01 00:00,1,2\n";
  expect_rows(titles + "when,t,h\n" + data, rows, "sensor=s&header_line=1001");
  expect_refused("time,t,h\n" + data, "line 2 holds no names", "sensor=s&header_line=2");
  expect_refused("time,t,h\n" + data, "line 9 holds no names", "sensor=s&header_line=9");
}

TEST(Csv, TakesTheZoneThatTheTimeColumnNames) {
  for (const char* top : {"\"Date Time, GMT-04:00\",v\n", "Time (UTC-4),v\n", "time,v\nUTC -0400,V\n",
                          "time [America/Toronto],v\n", "Saved 10:00 GMT+2\ntime_UTC-04,v\n"}) {
    expect_rows(fmt::format("{}2024-06-13 08:00,1\n", top), {"s@1718280000 v=1"});
  }
  expect_rows("Time GMT+5:30,v\n2024-06-13 17:30,1\n2024-06-13 13:00Z,2\n", {"s@1718280000 v=1", "s@1718283600 v=2"});
  expect_rows("Time GMT+1,v\n2024-06-13 14:00,1\n", {"s@1718280000 v=1"}, "sensor=s&tz=Europe/Rome");
  expect_rows("TEST,1\nDate/time UTC,v GMT+2\n2024-06-13 12:00,1\n", {"s@1718280000 v GMT+2=1"});
  for (const char* top :
       {"Date-Time (EDT),v\n", "Zone: America/Toronto\ntime,v\n", "Zone,UTC-4\n\ntime,v\n", "time UTC-3.5,v\n"}) {
    expect_refused(fmt::format("{}2024-06-13 08:00,1\n", top), "tz=ZONE");
    expect_rows(fmt::format("{}2024-06-13 08:00,1\n", top), {"s@1718280000 v=1"}, "sensor=s&tz=America/Toronto");
    expect_rows(fmt::format("{}2024-06-13 12:00Z,1\n", top), {"s@1718280000 v=1"});
  }
}

TEST(Csv, NeverTakesARowAmongTheDataForTheHeader) {
  expect_rows("column,time,value\ndate,1700000000,a\ntime,1700000000,b\n",
              {"s@1700000000 date='a'", "s@1700000000 :time='b'"});
  const Parsed parsed =
      csv("when,t,h\n0000-00-00,1,2\n2024-06-13 12:00,21.5,48\nlater,off,off\n2024-06-13 13:00,22,47\n");
  EXPECT_EQ(parsed.rows, (Rows{"s@1718280000 t=21.5 h=48", "s@1718283600 t=22 h=47"}));
  EXPECT_EQ(parsed.refused_lines(), (Lines{2, 4}));
}

TEST(Csv, KeepsItsRowsWhateverFollowsThem) {
  const std::string data = "2024-06-13 12:00,1\n2024-06-13 13:00,2\n2024-06-13 14:00,3\n";
  const Rows rows{"s@1718280000 t=1", "s@1718283600 t=2", "s@1718287200 t=3"};
  const Parsed with_footer = csv("when,t\n" + data + "Date,Signature\n");
  EXPECT_EQ(with_footer.rows, rows);
  EXPECT_EQ(with_footer.refused_lines(), Lines{5});
  expect_rows("Logger,X1\nStart,2024-06-13\nEnd,2024-06-14\nSaved,2024-06-15\ntime,t\n" + data, rows);
  for (const char* other : {"time,h\n2024-06-14,50\n", "time,h,t\n2024-06-14,50,4\n", "t,time\n4,2024-06-14\n"}) {
    const Parsed joined = csv(fmt::format("time,t\n{0}{1}time,t\n{0}", data, other));
    EXPECT_EQ(joined.lines, (Lines{2, 3, 4, 8, 9, 10})) << other;
    EXPECT_EQ(joined.refused_lines(), (Lines{5, 6})) << other;
    EXPECT_TRUE(joined.says("the header on line 5 differs")) << other;
  }
}

TEST(Csv, KeepsEvenOneRowAboveAFooter) {
  const Parsed parsed = csv("when,t\n2024-06-13 12:00,1\nDate,Signature\n");
  EXPECT_EQ(parsed.rows, Rows{"s@1718280000 t=1"});
  EXPECT_EQ(parsed.refused_lines(), Lines{3});
}

TEST(Csv, RefusesReadingsAboveTheHeader) {
  const std::string two = "2024-06-13 12:00,1\n2024-06-13 13:00,2\n";
  struct Case {
    std::string body;
    Lines stored;
    Lines refused;
  };
  for (const auto& [body, stored, refused] : std::vector<Case>{
           {"time,t\n" + two + "time,t,h\n2024-06-14 12:00,3,4\n", {5}, {2, 3}},
           {two + two + "time,t\n2024-06-14 12:00,3\n", {6}, {1, 2, 3, 4}},
           {"2024-06-13 12:00,open\n2024-06-14,shut\ntime,door\n2024-06-15 12:00,open\n", {4}, {1, 2}},
           {"device,time,v\na,1700000000,1\na,1700000001,1\ndevice,time,v,w\na,1700000003,1,2\n", {5}, {2, 3}},
           {"2024-06-13,12:00,open\nDate,Time,door\n2024-06-14,12:00,shut\n", {3}, {1}},
           {"door,time\nopen,2024-06-13 12:00\ntime,door,t\n2024-06-14 12:00,shut,2\n", {4}, {2}},
           {"Date,Time,t\n2024-06-13,12:00,1\nDate,Time,t,h\n2024-06-14,12:00,1,2\n", {4}, {2}},
       }) {
    const Parsed parsed = csv(body);
    EXPECT_EQ(parsed.lines, stored) << body << parsed.error;
    EXPECT_EQ(parsed.refused_lines(), refused) << body;
    EXPECT_TRUE(parsed.says(fmt::format("title add header_line={}", stored[0] - 1))) << body;
  }
}

TEST(Csv, SkipsTitlesThatHoldTimesAndNumbers) {
  for (const char* top : {"2024-07-01 08:15\n", "Saved,2024-07-01 08:15,4471\n", "north,east\n52.52,13.41\n\n",
                          "1700000000,4471\n", "time,2024-07-01 08:15\n\n"}) {
    expect_rows(fmt::format("{}time,t,h\n2024-06-13 12:00,1,2\n", top), {"s@1718280000 t=1 h=2"});
  }
  expect_rows("Start,2024-06-13 12:00\nn,time,t\n1,2024-06-13 12:00,2\n", {"s@1718280000 n=1 t=2"});
  expect_rows("Site,Roof\nSaved,2024-07-01\ny,m,d,t\n2024,6,1,1\n", {"s@1717200000 t=1"},
              "sensor=s&time_key=y&time_key=m&time_key=d&time_format=%25Y %25m %25d");
  expect_rows("north,east\n52.52,13.41\n\ntime,t\n1700000000,1\n", {"s@1700000000 t=1"}, "sensor=s&precision=s");
}

TEST(Csv, KeepsIdsAndTextAsTheyAre) {
  expect_rows(
      "Sensor ID,time,\"t, °C\",\"note\nline\",x,x,ok\n007,1700000000,9007199254740993,\"a "
      "\"\"b\"\",\nc\",1,\"1,2\",TRUE\n"
      ",1700000001,1.5,NA,-inf,,\n",
      {"007@1700000000 t, °C=9007199254740993i note line='a \"b\",\nc' x=1 x.1='1,2' ok=true",
       "s@1700000001 t, °C=1.5"});
}

TEST(Csv, ReadsNarrowAndWideFiles) {
  expect_rows("device,time,column,value\na,1700000000,x,1\na,1700000000,y,on\n",
              {"a@1700000000 x=1", "a@1700000000 y='on'"}, "");
  expect_rows("site,n,at,what,reading\nA,1,1700000000,x,1\n", {"A/1@1700000000 x=1"},
              "sensor_key=site&sensor_key=n&time_key=at&column_key=what&value_key=reading");
  expect_rows("time,0,sensor\n1700000000,1,2\n1700000001,,3\n",
              {"0@1700000000 t=1", "sensor@1700000000 t=2", "sensor@1700000001 t=3"}, "shape=wide&column=t");
}

TEST(Csv, TakesOptionsForWhatItCannotTell) {
  expect_rows("y,m,d,h,v\n2024,6,1,12,1\n", {"s@1717243200 v=1"},
              "sensor=s&time_key=y&time_key=m&time_key=d&time_key=h&time_format=%25Y %25m %25d %25H");
  expect_rows("date,time,v\n01/06/24,2:00:00.5 PM,1\n", {"s@1717243200.5 v=1"},
              "sensor=s&time_format=%25d/%25m/%25y %25I:%25M:%25S.%25f %25p&tz=Europe/Rome");
  expect_rows("time;a;b;c\n1700000000;-200,0;ERR;1.234\n", {"s@1700000000 c=1234"},
              "sensor=s&missing=-200&missing=ERR&decimal=comma");
  expect_rows("time,\xB0\x43\n1700000000,1\n", {"s@1700000000 °C=1"}, "sensor=s&charset=windows-1252");
  expect_rows("time   v\n 86400   1\n", {"s@86400 v=1"}, "sensor=s&separator=space&precision=s");
}

TEST(Csv, SettlesMarksFromAnyRow) {
  expect_rows("time;a;b\n1700000000;1.234;1,25\n1700000001;\u22121.000,5;192.168.100.200\n",
              {"s@1700000000 a=1234 b=1.25", "s@1700000001 a=-1000.5 b='192.168.100.200'"});
  expect_rows("time,a\n1700000000,\"1,234\"\n1700000001,0.5\n", {"s@1700000000 a=1234", "s@1700000001 a=0.5"});
  expect_rows("time,a,b,c\n1700000000,(3.25),7-,(x)\n", {"s@1700000000 a=-3.25 b=-7 c='(x)'"});
  expect_rows("time\ta\n1700000000\t1.234\n", {"s@1700000000 a=1.234"});
  expect_rows("time;a;b\n1700000000;1.207E+03;－２１．５\n", {"s@1700000000 a=1207 b=-21.5"});
  expect_rows("time,v\n01/01/2024,1\n", {"s@1704067200 v=1"});
  std::string body = "time,v\n";
  for (int second = 0; second < 3600; ++second)
    body += fmt::format("01/06/2024 00:{:02}:{:02},1\n", second / 60, second % 60);
  EXPECT_EQ(csv(body + "01/13/2024 00:00:00,1\n").rows.at(0), "s@1704499200 v=1");
}

TEST(Csv, SettlesEachColumnsMarkFromItsOwnNumbers) {
  const std::string versioned = "time;firmware;t\n1700000000;2.1;21,062\n";
  expect_refused(versioned, R"("t" does not show which)");
  expect_rows(versioned, {"s@1700000000 firmware=2.1 t=21.062"}, "sensor=s&decimal=comma");
  const std::string grouped = "time;co;count\n1700000000;2,6;1,360\n1700000001;2;998\n";
  expect_refused(grouped, "decimal=point or decimal=comma");
  expect_rows(grouped, {"s@1700000000 co=2.6 count=1360", "s@1700000001 co=2 count=998"}, "sensor=s&decimal=point");
  expect_refused("time;t\n1700000000;2.1\n1700000001;21,062\n1700000002;21,5\n", "decimal");
  expect_refused("time\ta\tb\n1700000000\t1.234\t2,5\n", "decimal");
  expect_rows("time,a,t\n1700000000,0.5,\"21,062\"\n1700000001,1,\"21,5\"\n",
              {"s@1700000000 a=0.5 t=21.062", "s@1700000001 a=1 t=21.5"});
}

TEST(Csv, SettlesItsDialectFromAllPiecesOfAStream) {
  std::string body = "time;v\n";
  for (int minute = 0; minute < 60; ++minute) body += fmt::format("01/06/2024 00:{:02};1,360\n", minute);
  const Parsed parsed = parse_in_pieces(body + "01/13/2024 00:00;2,5\n",
                                        options_of("format=csv&sensor=s", {.record_bytes = 50}), 300, 100);
  EXPECT_EQ(parsed.rows.at(0), "s@1704499200 v=1.36");
}

TEST(Csv, OffersTheOrdersOfADateThatFit) {
  expect_refused("time,v\n24/07/20,1\n24/07/21,2\n", "as %d/%m/%y or %y/%m/%d");
  expect_refused("time,v\n23/12/01,1\n24/01/01,2\n24/02/01,3\n", "as %d/%m/%y or %y/%m/%d");
  expect_refused("time,v\n01/02/03,1\n", "as %d/%m/%y or %m/%d/%y or %y/%m/%d");
  expect_rows("time,v\n13.06.24,1\n14.06.24,2\n", {"s@1718236800 v=1", "s@1718323200 v=2"});
  expect_rows("time,v\n99/12/31,1\n", {"s@946598400 v=1"});
}

TEST(Csv, AnExactNameWinsOverOneInAnotherCase) {
  expect_rows(
      "YY,MM,DD,hh,mm,v\n2024,6,13,12,10,1\n", {"s@1718280600 v=1"},
      "sensor=s&time_key=YY&time_key=MM&time_key=DD&time_key=hh&time_key=mm&time_format=%25Y %25m %25d %25H %25M");
}

TEST(Csv, NamesTheLikelyColumnsOfWhatItLacks) {
  expect_refused("n,ts,v\n1,1700000000,2\n", R"(no time column (perhaps "ts"))");
  expect_refused("year,day,v\n2024,1,2\n", R"(no time column (it has "year", "day", "v"))");
  expect_refused("time,station,v\n2024-06-13,Oslo,2\n", R"(no sensor (perhaps "station"))", "");
}

TEST(Csv, ReadsDatesWithoutMarks) {
  expect_rows("time,v\n20240601,1\n", {"s@1717200000 v=1"}, "sensor=s&time_format=%25Y%25m%25d");
  expect_rows("time,v\n20240601120005,1\n", {"s@1717243205 v=1"}, "sensor=s&time_format=%25Y%25m%25d%25H%25M%25S");
  expect_rows("time,v\n010620241200,1\n", {"s@1717243200 v=1"}, "sensor=s&time_format=%25d%25m%25Y%25H%25M");
}

TEST(Csv, SuggestsTimeFormatsThatFitTheFile) {
  expect_refused("time,v\n01.06.2024,1\n", "%d.%m.%Y or %m.%d.%Y");
  expect_refused("time,v\n01.06.2024 1:\u00e9M,1\n", "%d.%m.%Y %I:?%p or");
  expect_refused("time,v\n6/1/24 2:00:05 pm,1\n", "%d/%m/%y %I:%M:%S %p or %m/%d/%y %I:%M:%S %p");
  expect_refused("time,v\n01-06-2024T12:00:05.25+02:00,1\n", "%d-%m-%YT%H:%M:%S.%f%z or");
  expect_refused("date;time;v\n01/06/2024;18.00.00;1\n", "%d/%m/%Y %H.%M.%S or");
  EXPECT_TRUE(csv("y,m,d,v\n2024,6,1,1\n", "sensor=s&time_key=y&time_key=m&time_key=d").says("time_format"));
}

TEST(Csv, RefusesWholeWhatIsAmbiguous) {
  expect_refused("time,v\n01.06.2024 12:00,1\n02.06.2024 12:00,1\n", "time_format");
  expect_refused("time,v\n13/06/2024,1\n06/14/2024,1\n", "line 3");
  expect_refused("time,v\n24/06/01,1\n24/06/02,1\n", "time_format");
  expect_refused("time,v\n202406011200,1\n", "time_format=%Y%m%d%H%M");
  expect_refused("time;v\n1700000000;1.234\n", "decimal");
  expect_refused("time,v\n1700000000,\"1,234\"\n", "decimal");
  expect_refused("start,end,v\n2024-06-01,2024-06-02,1\n", "time_key");
  expect_refused("a,b\n1,2\n", "time_key");
  expect_refused("time,v\n12:00,1\n", "time of day");
  expect_refused("2024-06-01,1\n2024-06-02,2\n", "header");
  expect_refused("time,v\n1700000000,1\n", "sensor_key", "");
  expect_refused("time,station\n1700000000,1\n", "did you mean \"station\"", "sensor_key=staton");
  expect_refused("time,\xB0\x43\n1700000000,1\n", "charset");
  expect_refused(std::string("\xFF\xFEt\0", 4), "charset=utf-16");
}

TEST(Csv, ABadRowCostsThatRow) {
  const Parsed parsed =
      csv("Title\ntime;v;s\nsoon;1\n1700000000;1,5;\"two\nlines\"\n1700000001;\"open\n1700000002;1;2;3\n;4\n"
          "1700000003;2.5\n1700000004;1;\xff\n2023-02-30;1\n1700000005;5;\"x\"\n");
  EXPECT_EQ(parsed.lines, (Lines{4, 12}));
  EXPECT_EQ(parsed.refused_lines(), (Lines{3, 6, 7, 8, 9, 10, 11}));
}

TEST(Csv, AShortRowLacksItsLastReadings) {
  const Parsed parsed = csv("time,a,b,c,d,e,f\n1700000000,1\n1700000001\n1700000002,,,,,,6");
  EXPECT_EQ(parsed.rows, (Rows{"s@1700000000 a=1", "s@1700000002 f=6"}));
  EXPECT_EQ(parsed.report.skipped_cells, 16U);
}

TEST(Csv, PointsOutASpreadsheetsDayNumbers) { EXPECT_TRUE(csv("time,v\n45444.5,1\n").says("spreadsheet")); }

TEST(Csv, FollowsLocalClocksThroughTheirChanges) {
  const std::string zone = "sensor=s&tz=America/New_York";
  expect_rows("time,sensor,v\n2023-11-05 01:30,a,1\n2023-11-05 01:30,b,2\n2023-11-05 01:30,a,3\n2023-11-05 01:45,a,4\n",
              {"a@1699162200 v=1", "b@1699162200 v=2", "a@1699165800 v=3", "a@1699163100 v=4"}, zone);
  const auto minutes = [&](std::initializer_list<const char*> clocks) {
    std::string body = "time,v\n";
    for (const char* clock : clocks) body += fmt::format("2023-11-05 {},{}\n", clock, body.size());
    std::vector<Time> times = csv(body, zone).times;
    for (Time& time : times) time = (time - 1699156800 * kSecond) / kMinute;
    return times;
  };
  EXPECT_EQ(minutes({"00:30", "01:00", "01:30", "01:00", "01:30", "02:00"}),
            (std::vector<Time>{30, 60, 90, 120, 150, 180}));
  EXPECT_EQ(minutes({"00:30", "01:00", "01:00", "01:30", "01:30", "02:00"}),
            (std::vector<Time>{30, 60, 120, 90, 150, 180}));
  EXPECT_EQ(minutes({"02:00", "01:30", "01:00", "01:30", "01:00", "00:30"}),
            (std::vector<Time>{180, 150, 120, 90, 60, 30}));
  EXPECT_EQ(minutes({"02:00", "01:30", "01:30", "01:00", "01:00", "00:30"}),
            (std::vector<Time>{180, 150, 90, 120, 60, 30}));
  expect_rows("time,column,value\n2023-11-05 01:00,x,1\n2023-11-05 01:00,y,2\n2023-11-05 01:00,x,3\n",
              {"s@1699160400 x=1", "s@1699160400 y=2", "s@1699164000 x=3"}, zone);
  expect_rows("time,v\n2023-11-05 03:00,1\n2023-11-05 02:00,2\n2023-11-05 01:00,3\n2023-11-05 01:00,4\n",
              {"s@1699171200 v=1", "s@1699167600 v=2", "s@1699164000 v=3", "s@1699160400 v=4"}, zone);
  EXPECT_TRUE(csv("time,v\n2023-03-12 02:30,1\n", zone).says("does not exist"));
}

TEST(Csv, ATimeReadsTheSameAfterOthersOfItsDay) {
  using Case = std::pair<std::string, std::string>;
  for (const auto& [spelling, form] :
       {Case{"2024-06-13 {}", ""}, Case{"2024-06-13T{}:07.25+02:00", ""}, Case{"13.06.2024 {}:59", "&tz=Asia/Kolkata"},
        Case{"2024-03-31 {}", "&tz=Europe/Rome"}, Case{"2024-09-08 {}", "&tz=America/Santiago"},
        Case{"6/13/2024 {} PM", ""}, Case{"2024-06-13T05+{}", ""},
        Case{"2024-06-13 {}", "&time_format=%25F %25M:%25H"}}) {
    std::string body = "time,v\n";
    std::vector<Time> alone;
    for (const char* clock :
         {"00:00", "00:30", "01:15", "02:30", "03:00", "12:05", "1x:00", "13:60", "23:59", "24:00"}) {
      const std::string row = fmt::format(fmt::runtime(spelling + ",1\n"), clock);
      body += row;
      const Parsed first = csv("time,v\n" + row, "sensor=s&header_line=1" + form);
      alone.insert(alone.end(), first.times.begin(), first.times.end());
    }
    EXPECT_GE(alone.size(), 4U) << spelling;
    EXPECT_EQ(csv(body, "sensor=s" + form).times, alone) << spelling;
  }
}

TEST(Csv, ARowWithNoTimeNeverTakesTheLastRows) {
  const Parsed parsed = csv("time,v\n1700000000,1\n,2\n1700000001,3\n,4\n");
  EXPECT_EQ(parsed.rows, (Rows{"s@1700000000 v=1", "s@1700000001 v=3"}));
  EXPECT_EQ(parsed.refused_lines(), (Lines{3, 5}));
}

TEST(Csv, AFileWithRowsIsNeverTakenForEmpty) {
  expect_rows("\"time\",\"note\"\n\"1700000000\",\"a;b|c\"\n", {"s@1700000000 note='a;b|c'"});
  expect_refused("\"time\";\"v\"\n\"1700000000\";1\n", "separator", "sensor=s&separator=comma");
  expect_refused("\"time,v\n\"1700000000,1\n", "no header");
}

TEST(Csv, AnEmptyFileIsNoError) {
  for (const char* body : {"", "\r\n", ",,\n", "time,v\n"}) {
    expect_rows(body, {});
    EXPECT_EQ(csv(body).error, "");
  }
}

}  // namespace
}  // namespace weft
