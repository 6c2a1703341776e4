#include <fmt/core.h>
#include <gtest/gtest.h>

#include "config/settings.hpp"
#include "tests/ingest/parsed.hpp"

namespace weft {
namespace {

using Lines = std::vector<uint64_t>;

constexpr std::string_view kGood = R"({"sensor":"a","time":1700000000,"v":1})";

TEST(Json, TakesObjectsArraysAndLines) {
  const Rows two(2, "a@1700000000 v=1");
  for (const std::string_view shape :
       {"[{0},{0}]", "{0}\n{0}\n", " [\r\n {0} ,\r\n {0}\r\n]\r\n", "{0}{0}", "[{0}]\n[{0}]", "[\n{0},\n{0}\n]"}) {
    const Parsed parsed = parse(fmt::format(fmt::runtime(shape), kGood));
    EXPECT_EQ(parsed.rows, two) << shape;
    EXPECT_EQ(parsed.report.rejected, 0U) << shape;
  }
  EXPECT_EQ(parse(" [ ] ").report.rejected, 0U);
}

TEST(Json, KeepsValuesExactly) {
  const Parsed parsed =
      parse(R"({"a":9007199254740992,"b":9007199254740993,"c":18446744073709551615,"d":-9007199254740993,
      "e":1e20,"f":"007","g":true ,"h":null,"i":NaN,"j":-Infinity,"k":"\u00e9}\"{{","l":100000000000000000000,"m":2.5 })",
            "sensor=s");
  EXPECT_EQ(parsed.rows,
            Rows{"s@now a=9007199254740992 b=9007199254740993i c=18446744073709551615u d=-9007199254740993i "
                 "e=1e+20 f='007' g=true k='é}\"{{' l=1e+20 m=2.5"});
  EXPECT_EQ(parsed.report.skipped_cells, 3U);
}

TEST(Json, ARecordReadsTheSameWhenItsKeysAreKnown) {
  int table = 0;
  for (const char* value : {"1",        "-2.5", "1e3",        "12345678.5", "18446744073709551615",
                            "true",     "null", "NaN",        R"("")",      R"("a,}b")",
                            R"("é\n")", "[1]",  R"({"v":1})", " 7 ",        "",
                            "1 2",      "1x",   "nul",        "\"a\tb\"",   "\"\xff\"",
                            R"("a"b)",  "1,"}) {
    const std::string record = fmt::format(R"({{"time": 1700000000, "v":{}}})", value);
    const std::string form = fmt::format("sensor=s&table=known{}", ++table);
    const Parsed unknown = parse(record, form);
    const Parsed known = parse(record, form);
    EXPECT_EQ(known.rows, unknown.rows) << value;
    EXPECT_EQ(known.report.rejected, table > 14 ? 1U : 0U) << value;
  }
}

TEST(Json, FlattensWithDots) {
  EXPECT_EQ(parse(R"({"device":7,"E":{"P":1,"time":2},"ph":[3,[4],{"x":5}],"none":{},"\u0061":6})").rows,
            Rows{"7@now E.P=1 E.time=2 ph.0=3 ph.1.0=4 ph.2.x=5 a=6"});
}

TEST(Json, TheFirstUsualKeyWinsAndTheRestAreColumns) {
  EXPECT_EQ(parse(R"({"Device-ID":"d","date":"x","SENSOR_ID":"s","Created At":1700000000.25,"sensor":null})").rows,
            Rows{"s@1700000000.25 Device-ID='d' date='x'"});
  EXPECT_EQ(parse(R"({"sensor":"s","time":"x","a":{"b":"A"},"n":2,"day":"2024-06-01","at":"14:00"})",
                  "sensor_key=a.b&sensor_key=n&time_key=day&time_key=at&tz=Europe/Paris")
                .rows,
            Rows{"A/2@1717243200 :sensor='s' :time='x'"});
  EXPECT_TRUE(parse(R"({"time":false,"v":1})", "sensor=s").says("\"false\" is not a time"));
  EXPECT_EQ(parse(R"({"time":"01/06/2024","v":1})", "sensor=s&time_format=%25d/%25m/%25Y").rows,
            Rows{"s@1717200000 v=1"});
}

TEST(Json, IsNarrowOnlyWithBothKeys) {
  EXPECT_EQ(parse(R"([{"column":"x","value":1,"unit":"C"},{"value":2},{"column":"y"},{"column":"z","value":null}])",
                  "sensor=s")
                .rows,
            (Rows{"s@now unit='C' x=1", "s@now value=2", "s@now :column='y'"}));
  EXPECT_EQ(parse(R"({"m":{"k":"x"},"val":1})", "sensor=s&column_key=m.k&value_key=val").rows, Rows{"s@now x=1"});
}

TEST(Json, RefusesAReadingThatLacksAKeyThatWasNamed) {
  const std::string record = R"({"seen":1700000000,"what":"x","amount":1})";
  for (const auto& [form, words] : std::vector<std::pair<std::string, std::string>>{
           {"time_key=sen", R"(no key "sen" for time_key; did you mean "seen")"},
           {"time_key=day&time_key=hour", "time_key"},
           {"column_key=wat&value_key=amount", R"(for column_key; did you mean "what")"},
           {"column_key=what&value_key=amont", "value_key"},
           {"column_key=what", "value_key"},
           {"keep=amont", R"(for keep; did you mean "amount")"}}) {
    const Parsed parsed = parse(record, "sensor=s&" + form);
    EXPECT_EQ(parsed.rows, Rows{}) << form;
    EXPECT_TRUE(parsed.says(words)) << form;
  }
  EXPECT_TRUE(parse(R"({"log":[{"v":1}]})", "sensor=s&records=log&time_key=seen").says("time_key"));
  EXPECT_EQ(parse(R"({"seen":null,"v":1})", "sensor=s&time_key=seen").rows, Rows{"s@now v=1"});
}

TEST(Json, ABadRecordCostsThatRecord) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"v":1})", "sensor_key"},
      {R"({"sensor":"a"})", "no values"},
      {R"({"sensor":"a","time":5,"v":1})", "precision"},
      {R"({"sensor":"a","time":true,"v":1})", "not a time"},
      {R"({"sensor":"a","v":tru})", "tru"},
      {R"({"sensor":"a","v":1e999})", "range"},
      {R"({"sensor":"a" "v":1})", "JSON"},
      {R"({"sensor":"a","v":})", "JSON"},
      {R"({"sensor":"a\n","v":1})", "control"},
      {R"({"sensor":"a","":1})", "empty"},
      {"{\"sensor\":\"\xff\",\"v\":1}", "UTF-8"},
      {R"({"sensor":"a","v":"\udc00"})", ""},
      {"5", "object"},
      {R"({"sensor":"a","v":)" + std::string(32, '[') + "1" + std::string(32, ']') + "}", "depth"},
      {R"({"sensor":"a","v":")" + std::string(2 * kMiB, 'x') + "\"}", "limit"}};
  for (const auto& [record, words] : cases) {
    for (const std::string_view shape : {"[{0},{1},{0}]", "{0}\n{1}\n{0}"}) {
      const Parsed parsed = parse(fmt::format(fmt::runtime(shape), kGood, record));
      EXPECT_EQ(parsed.rows.size(), 2U) << record.substr(0, 40);
      ASSERT_EQ(parsed.refused_lines(), Lines{2}) << record.substr(0, 40);
      EXPECT_TRUE(parsed.says(words)) << parsed.report.refusals[0].reason;
    }
  }
}

TEST(Json, ALineCutAnywhereCostsThatLine) {
  const std::string record = R"({"sensor":"a","time":1700000000,"n":{"v":[1,{"w":"x"}]}})";
  for (size_t size = 1; size < record.size(); ++size) {
    const Parsed parsed = parse(fmt::format("{0}\n{1}\n{0}\n{0}\n", kGood, record.substr(0, size)));
    EXPECT_EQ(parsed.lines, (Lines{1, 3, 4})) << record.substr(0, size);
    EXPECT_EQ(parsed.refused_lines(), Lines{2}) << record.substr(0, size);
  }
}

TEST(Json, AnArrayCutAnywhereIsRefusedOnce) {
  const std::string body = fmt::format("[{0},{0}]", kGood);
  for (size_t size = 1; size < body.size(); ++size) EXPECT_EQ(parse(body.substr(0, size)).report.rejected, 1U) << size;
}

TEST(Json, ARecordIsNeverParsedPastItsEnd) {
  for (const char* body : {R"([{"a":[{"b":{"c":"}"}},{"d":1}])", R"({"a":[{"b":"}"},1)", R"({"a":{"b":"}"}})"}) {
    const Parsed parsed = parse(body, "sensor=s");
    EXPECT_EQ(parsed.report.accepted + parsed.report.rejected, 1U) << body;
  }
}

TEST(Json, BracesAtTheStartOfALineMayBelongToTheRecord) {
  EXPECT_EQ(parse("{\"s\":\"}\",\"a\":\n{\"b\":1}\n,\"c\":[\n{\"d\":2},\n{\"d\":3}\n]}", "sensor=s").rows,
            Rows{"s@now s='}' a.b=1 c.0.d=2 c.1.d=3"});
}

TEST(Json, RecordsTakeTheirDocumentsSensorAndTime) {
  const std::string document =
      R"({"r":{"data":[{"time":1700000001,"v":1},{"v":2},7,{"device":"e","v":3}]},"device":"d","time":1700000000})";
  const Parsed parsed = parse(document, "records=r.data");
  EXPECT_EQ(parsed.rows, (Rows{"d@1700000001 v=1", "d@1700000000 v=2", "e@1700000000 v=3"}));
  EXPECT_EQ(parsed.refused_lines(), Lines{3});
  EXPECT_EQ(parse("[" + document + "," + document + "]", "records=r.data").rows.size(), 6U);
  EXPECT_TRUE(parse(document, "records=data").says("records"));
}

TEST(Json, ADocumentOfTimedObjectsNamesThem) {
  EXPECT_TRUE(parse(R"({"r":{"data":[{"Timestamp":1700000001,"v":1}]}})", "sensor=s").says("records=r.data"));
  std::string large = R"({"data":[)";
  for (int i = 0; i < 30'000; ++i) large.append(kGood).append(",");
  large.append(kGood).append("]}");
  EXPECT_TRUE(parse(large).says("records=data"));
  EXPECT_EQ(parse(large, "records=data").report.accepted, 30'001U);
}

TEST(Json, AScheduleIsNoBatchOfReadings) {
  EXPECT_EQ(parse(R"({"t":19.5,"plan":[{"time":390,"to":20},{"time":"22:30","to":16}]})", "sensor=s").rows,
            Rows{"s@now t=19.5 plan.0.time=390 plan.0.to=20 plan.1.time='22:30' plan.1.to=16"});
  EXPECT_TRUE(parse(R"({"t":1,"log":[{"time":"13/06/2024 12:00","v":1}]})", "sensor=s").says("records=log"));
}

TEST(Json, MessagesNameTheLikelyKeys) {
  const char* body = R"({"n":7,"ts":1700000000,"seen":"2024-06-13 12:00","station":"roof"})";
  EXPECT_TRUE(parse(body).says(R"(no sensor (perhaps "station"))"));
  EXPECT_TRUE(parse(body, "sensor=s&untimed=refuse").says(R"(no time (perhaps "ts" or "seen"))"));
  EXPECT_TRUE(parse(R"({"a":1,"b":2})", "sensor=s&untimed=refuse").says(R"(no time (it has "a", "b"))"));
}

TEST(Json, NothingIsDatedOnArrivalIfThatIsRefused) {
  for (const char* body :
       {R"({"v":1})", R"({"time":null,"v":1})", R"([{"n":"a","v":1}])", R"([{"n":"a","t":-5,"v":1}])", "m v=1"}) {
    const Parsed parsed = parse(body, "sensor=s&untimed=refuse");
    EXPECT_EQ(parsed.rows, Rows{}) << body;
    EXPECT_TRUE(parsed.says("untimed=arrival")) << body;
  }
}

TEST(Json, ADateWithoutMarksIsNoCountSince1970) {
  EXPECT_TRUE(parse(R"({"time":202406131200,"v":1})", "sensor=s").says("time_format=%Y%m%d%H%M"));
}

TEST(Json, FollowsALocalClockThroughItsRepeatedHour) {
  EXPECT_EQ(
      parse(R"([{"time":"2023-11-05 01:30","v":1},{"time":"2023-11-05 01:10","v":2}])", "sensor=s&tz=America/New_York")
          .rows,
      (Rows{"s@1699162200 v=1", "s@1699164600 v=2"}));
}

TEST(Json, AnOffsetMayHaveItsZonesName) {
  for (const char* zone :
       {"14:00:00 CEST+0200", "14:00:00 +0200 CEST", "14:00 GMT+2", "08:00 EDT-04:00", "12:00 +0000 UTC"}) {
    EXPECT_EQ(parse(fmt::format(R"({{"time":"2024-06-13 {}","v":1}})", zone), "sensor=s").rows,
              Rows{"s@1718280000 v=1"})
        << zone;
  }
  for (const char* zone : {"14:00 CEST", "07:00 EST+05", "14:00 +02 later"}) {
    EXPECT_TRUE(parse(fmt::format(R"({{"time":"2024-06-13 {}","v":1}})", zone), "sensor=s").says("not a time")) << zone;
  }
}

TEST(Json, MappingParametersChooseAndConvert) {
  const std::string body =
      R"({"id":"n","d":{"t":"21.5","code":"007","x":{"raw":1}},"list":[{"k":"P1","v":"8.2","u":"g"},{"v":3,"k":"P2"}]})";
  EXPECT_EQ(
      parse(body,
            "sensor_key=id&keep=d&drop=*.raw&strip=d&numbers=d.t&numbers=list&pairs=list&pair_name=k&pair_value=v")
          .rows,
      Rows{"n@now t=21.5 code='007' P1=8.2 P2=3"});
  EXPECT_EQ(parse(body, "sensor=s&drop=list").rows, Rows{"s@now id='n' d.t='21.5' d.code='007' d.x.raw=1"});
}

TEST(Json, CountsCellsWrittenTwice) {
  const auto twice = [](const char* body) { return parse(body, "sensor=s&precision=s").report.overwritten_cells; };
  EXPECT_EQ(twice(R"([{"time":1,"a":1},{"time":1,"b":1},{"time":0,"a":1},{"time":1,"a":1,"sensor":"t"}])"), 0U);
  EXPECT_EQ(twice(R"([{"time":1,"a":1,"b":1},{"time":2,"a":1},{"time":1,"b":"x",":a":2,"c":1},{"time":1,"a":3}])"), 3U);
}

TEST(Senml, RecordsOfOneNameAndPackAreToldApartByUnit) {
  const std::string body =
      R"([{"bn":"a","bt":1700000000,"bu":"%RH","v":55},{"u":"lon","v":4.5},{"n":"p","u":"Pa","v":9},{"t":60,"v":56}]
                              [{"bn":"a","bt":1700000120,"u":"%RH","v":57},{"n":"e","u":"W","s":1},{"n":"e","u":"J","v":2,"s":3}])";
  const Rows rows{"a@1700000000 value.%RH=55",   "a@1700000000 value.lon=4.5", "a@1700000000 p=9",
                  "a@1700000060 value.%RH=56",   "a@1700000120 value=57",      "a@1700000120 e.W=1",
                  "a@1700000120 e.J=2 e.J.sum=3"};
  EXPECT_EQ(parse(body).rows, rows);
  EXPECT_EQ(parse_in_pieces(body, options_of("duplicates=refuse", {.record_bytes = 60}), 50, 9).rows, rows);
}

TEST(Senml, AppliesBaseFields) {
  const Parsed parsed =
      parse(R"([{"bn":"p:","bt":1700000000.001,"bv":10,"bu":"A"},{"n":"i","t":-5,"v":1.5},{"n":"on","vb":true},
      {"n":"e","v":1,"s":7},{"bn":"q","n":"label","vs":"x","t":0.1},{"n":"bad","v":"1"},{"n":"x","v":1,"new_":1},{"n":"none"},{"v":2}])");
  EXPECT_EQ(parsed.rows,
            (Rows{"p:@1699999995.001 i=11.5", "p:@1700000000.001 on=true", "p:@1700000000.001 e=11 e.sum=7",
                  "q@1700000000.101 label='x'", "q@1700000000.001 value=12"}));
  EXPECT_EQ(parsed.refused_lines(), (Lines{6, 7, 8}));
}

TEST(Senml, ABadRecordNeverSendsLaterOnesToAnotherSensor) {
  const auto with_second = [](std::string_view record) {
    return parse(fmt::format(R"([{{"bn":"a","bt":1700000000,"n":"x","v":1}},{},{{"n":"y","v":3}},{{"bn":"c","v":4}}])",
                             record))
        .rows;
  };
  EXPECT_EQ(with_second(R"({"bn":"b","n":"x","v":"2"})"),
            (Rows{"a@1700000000 x=1", "b@1700000000 y=3", "c@1700000000 value=4"}));
  EXPECT_EQ(with_second(R"({"n":"x","v":2x})"), (Rows{"a@1700000000 x=1", "a@1700000000 y=3", "c@1700000000 value=4"}));
  for (const char* record : {R"({"bn":7,"n":"x","v":2})", R"({"bn":"b","n":"x","v":2x})"}) {
    EXPECT_EQ(with_second(record), (Rows{"a@1700000000 x=1", "c@1700000000 value=4"})) << record;
  }
  EXPECT_EQ(with_second(R"({"bt":"noon","n":"x","v":2})"), Rows{"a@1700000000 x=1"});
  EXPECT_EQ(parse(R"([{"n":"x","v":1x},{"n":"y","v":2}])", "sensor=s").rows, Rows{"s@now y=2"});
}

TEST(Senml, BaseFieldsEndWithTheirPack) {
  EXPECT_EQ(parse(R"([{"bn":"a","bt":1700000000,"bv":10,"n":"x","v":1}] [{"n":"b","v":2}])").rows,
            (Rows{"a@1700000000 x=11", "b@now value=2"}));
}

TEST(Senml, IsToldFromOtherJson) {
  EXPECT_EQ(parse(R"([{"n":"urn:dev:1","v":2,"t":-5}])").rows, Rows{"urn:dev:1@now value=2"});
  EXPECT_EQ(parse(R"([{"n":"t","v":2}])", "sensor=s").rows, Rows{"s@now t=2"});
  EXPECT_EQ(parse(R"([{"n":"t","v":2}])", "sensor=s&format=json").rows, Rows{"s@now n='t' v=2"});
  EXPECT_EQ(parse(R"([{"sensor":"s","n":"t","v":2}])").rows, Rows{"s@now n='t' v=2"});
}

Rows mapped(const std::string& mapping, std::string_view pattern, std::string_view topic, std::string payload) {
  const Settings settings = load_settings({.config = WEFT_EXAMPLE_MAPPINGS});
  const auto options = WriteOptions::from(settings.mappings.at(mapping).parameters, {});
  const Parsed parsed = parse_message(std::move(payload), options, {TopicPattern(pattern).match(topic).value()});
  EXPECT_EQ(parsed.report.rejected, 0U);
  return parsed.rows;
}

TEST(ExampleMappings, TheThingsNetwork) {
  EXPECT_EQ(mapped("ttn", "v3/+/devices/+/up", "v3/orchard@ttn/devices/soil-3/up", R"({
      "end_device_ids":{"device_id":"soil-3","application_ids":{"application_id":"orchard"},"dev_addr":"260B11AA"},
      "correlation_ids":["as:up:1"],"received_at":"2024-06-01T12:00:00.123456789Z",
      "uplink_message":{"f_port":2,"f_cnt":88,"frm_payload":"AAEC","decoded_payload":{"moisture":31.5,"probe":{"ok":true}},
        "rx_metadata":[{"gateway_ids":{"gateway_id":"barn"},"time":"2024-06-01T11:59:59Z","rssi":-97,"snr":6.25},{"rssi":-120}],
        "settings":{"frequency":"868100000"},"received_at":"2024-06-01T11:59:59.9Z"}})"),
            Rows{"lorawan:soil-3@1717243200.123456789 f_cnt=88 moisture=31.5 probe.ok=true rssi=-97 snr=6.25"});
}

TEST(ExampleMappings, Tasmota) {
  EXPECT_EQ(
      mapped("tasmota", "tele/{sensor}/SENSOR", "tele/washer/SENSOR", R"({"Time":"2024-06-01T12:00:00",
      "ENERGY":{"TotalStartTime":"2023-01-05T09:00:00","Total":41.200,"Power":[310, 4]},"DS18B20":{"Id":"0316A279","Temperature":38.4},"TempUnit":"C"})"),
      Rows{"tasmota:washer@1717243200 ENERGY.Total=41.2 ENERGY.Power.0=310 ENERGY.Power.1=4 DS18B20.Temperature=38.4"});
}

TEST(ExampleMappings, Zigbee2Mqtt) {
  const auto rows = [](std::string payload) {
    return mapped("zigbee2mqtt", "zigbee2mqtt/{sensor}", "zigbee2mqtt/Back door", std::move(payload));
  };
  EXPECT_EQ(rows(R"({"battery":91,"contact":false,"action":null,"update":{"state":"idle"},"device":{"model":"x"}})"),
            Rows{"zigbee:Back door@now battery=91 contact=false"});
}

TEST(ExampleMappings, Shelly) {
  const auto rows = [](std::string payload) {
    return mapped("shelly", "+/events/rpc", "pump/events/rpc", std::move(payload));
  };
  EXPECT_EQ(
      rows(R"({"src":"shellyplus1pm-0a1b","dst":"pump/events","method":"NotifyStatus","params":{"ts":1717243200.37,
      "switch:0":{"id":0,"apower":412.6,"aenergy":{"total":950.125,"by_minute":[1,2,3],"minute_ts":1717243200}}}})"),
      Rows{"shelly:shellyplus1pm-0a1b@1717243200.37 switch:0.apower=412.6 switch:0.aenergy.total=950.125"});
  EXPECT_EQ(rows(R"({"src":"s","method":"NotifyEvent","params":{"ts":1717243200,"events":[{"event":"single_push"}]}})"),
            Rows{});
}

TEST(ExampleMappings, ADeviceWithNoClockYetIsDatedOnArrival) {
  for (const std::string time : {"1970-01-01T00:00:12", "1970-01-01T00:00:12+01:00", "1971-03-01T00:00:00"}) {
    EXPECT_EQ(mapped("tasmota", "tele/{sensor}/SENSOR", "tele/a/SENSOR", R"({"v":1,"Time":")" + time + "\"}"),
              Rows{"tasmota:a@now v=1"});
  }
  for (const std::string uptime : {"0", "12.34", "86400", "200000000.5", "null"}) {
    EXPECT_EQ(mapped("shelly", "+/events/rpc", "a/events/rpc", R"({"src":"a","params":{"v":1,"ts":)" + uptime + "}}"),
              Rows{"shelly:a@now v=1"});
  }
}

TEST(ExampleMappings, Rtl433) {
  const auto rows = [](std::string payload) {
    return mapped("rtl_433", "rtl_433/+/events", "rtl_433/pi/events", std::move(payload));
  };
  EXPECT_EQ(
      rows(
          R"({"time" : "2024-06-01T14:00:00.250000+0200", "model" : "Nexus-TH", "id" : 57, "channel" : 2, "temperature_C" : 18.300, "mic" : "CRC"})"),
      Rows{"radio:Nexus-TH/2/57@1717243200.25 temperature_C=18.3"});
  EXPECT_EQ(rows(R"({"time":"2024-06-01 12:00:00","model":"Rain","id":9,"rain_mm":4})"),
            Rows{"radio:Rain/9@1717243200 rain_mm=4"});
}

}  // namespace
}  // namespace weft
