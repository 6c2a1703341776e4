#include "config/settings.hpp"

#include <gtest/gtest.h>

#include "config/memory_size.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

Settings parse(std::string_view toml, Flags flags = {}) {
  flags.config = "/etc/weft/weft.toml";
  return parse_settings(toml, flags);
}

std::string error_of(std::string_view toml, const Flags& flags = {}) {
  try {
    parse(toml, flags);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

bool holds(std::string_view network, std::string_view address) {
  return Network::parse(network).contains(*IpAddress::from_text(address));
}

TEST(Settings, DefaultsAreLoopbackAndAQuarterOfTheMachine) {
  const Settings settings = load_settings({});
  EXPECT_EQ(settings.data, "weft-data");
  EXPECT_EQ(settings.http.listen.text(), "127.0.0.1:8686");
  ASSERT_EQ(settings.udp.size(), 1U);
  EXPECT_EQ(settings.udp[0].listen.text(), "127.0.0.1:8686");
  EXPECT_NEAR(settings.memory_bytes, std::max<double>(64 * kMiB, machine_memory_bytes() / 4.0), kMiB);
}

TEST(Settings, FlagsOverrideTheFile) {
  const std::string_view toml = "data = 'd'\nmemory = '1.5GiB'\n[http]\nlisten = '[::1]:80'\n[udp]\ntable = 't'";
  const Settings file = parse(toml);
  EXPECT_EQ(file.data, "/etc/weft/d");
  EXPECT_EQ(file.memory_bytes, 1'610'612'736U);
  EXPECT_EQ(file.limits.body_bytes, 67'108'864U);
  EXPECT_EQ(file.http.listen.text(), "[::1]:80");

  const Settings flagged = parse(toml, {.data = "e", .http = "localhost:81", .udp = "10.0.0.1:82", .memory = "80 MB"});
  EXPECT_EQ(flagged.data, "e");
  EXPECT_EQ(flagged.limits.body_bytes, 10'000'000U);
  EXPECT_EQ(flagged.http.listen.text(), "127.0.0.1:81");
  EXPECT_EQ(flagged.udp.at(0).listen.text(), "10.0.0.1:82");
  EXPECT_EQ(flagged.udp.at(0).mapping.parameters.to_form(), "table=t");
}

TEST(Settings, UdpCanBeTurnedOff) {
  EXPECT_TRUE(parse("[udp]\nlisten = 'off'").udp.empty());
  EXPECT_TRUE(parse("", {.udp = "off"}).udp.empty());
}

TEST(Settings, AMappingHoldsStringsNumbersAndLists) {
  const Settings settings = parse("[mappings.m]\nmissing = [-200, 'NA', 9.5]\ntz = 'UTC'");
  EXPECT_EQ(settings.mappings.at("m").parameters.to_form(), "missing=-200&missing=NA&missing=9.5&tz=UTC");
}

TEST(Settings, MqttOverTlsHasItsOwnPort) {
  EXPECT_EQ(parse("[mqtt]\nsubscriptions = [{topic = 't'}]").mqtt.at(0).port, 1883);
  EXPECT_EQ(parse("[mqtt]\ntls_ca = 'ca.pem'\nsubscriptions = [{topic = 't'}]").mqtt.at(0).port, 8883);
}

TEST(Settings, EachMistakeNamesItsLineAndKey) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"\nmemroy = '1GiB'", R"(weft.toml line 2: memroy: unknown setting; did you mean "memory"?)"},
      {"memory = '1MiB'", "line 1: memory: expected from 64MiB"},
      {"memory = 'nan'", "line 1: memory: expected from 64MiB"},
      {"memory = '2 gigs'", "such as 512KiB"},
      {"data = 3", "line 1: data: expected a string"},
      {"commit_interval = 5", "line 1: commit_interval:"},
      {"log_level = 'loud'", "debug, info, warning, error"},
      {"http = 'x'", "expected a table, headed [http]"},
      {"[http]\n\nlisten = ':80'", "line 3: http.listen:"},
      {"[http]\nlisten = '::1:80'", "[::]:8686"},
      {"[http]\nlisten = '1.2.3.4:65536'", "is not an IP address and a port"},
      {"[http]\nallow = 'all'", R"("anyone")"},
      {"[http]\nthreads = -1", "from 1 to 256"},
      {"[http]\ntls_key = 'k'", "line 1: http: give both"},
      {"[[udp]]\n[[udp]]\nallow = ['10.0.0.0/33']", "line 3: udp.allow:"},
      {"[tokens.a]\nscopes = ['read']", "tokens.a: a token needs sha256"},
      {"[tokens.a]\nsha256 = 'weft_12'", "line 2: tokens.a.sha256: expected the 64"},
      {"[mqtt]", "[[mqtt.subscriptions]]"},
      {"[mqtt]\npassword_file = 'absent'", "cannot read a line from /etc/weft/absent"},
      {"[mqtt]\n[[mqtt.subscriptions]]\nqos = 2", "line 3: mqtt.subscriptions.qos:"},
      {"a = 1\n[oops", "line 2:"}};
  for (const auto& [toml, says] : cases) EXPECT_NE(error_of(toml).find(says), std::string::npos) << error_of(toml);
  EXPECT_TRUE(error_of("", {.http = "8686"}).starts_with("--http: "));
}

TEST(Token, ItsTableReadsBackWhateverItsNames) {
  const Token made{"a.b \"c\"", hash_secret("abc"), {Scope::Write, Scope::Read},
                   "x]\n[y",    {"°\\", "b"},       {{"t", "a=\"b"}}};
  const std::string toml = to_toml(made);
  EXPECT_NE(toml.find("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"), std::string::npos);
  const Token read = parse(toml).tokens.at(0);
  EXPECT_EQ(std::tie(read.name, read.sha256, read.scopes, read.space, read.prefixes, read.tags),
            std::tie(made.name, made.sha256, made.scopes, made.space, made.prefixes, made.tags));
}

TEST(Token, TwoCannotShareASecret) {
  const std::string both =
      to_toml({"a", hash_secret("s"), {Scope::Read}}) + to_toml({"b", hash_secret("s"), {Scope::Admin}});
  EXPECT_NE(error_of(both).find("same sha256"), std::string::npos);
}

TEST(Network, HoldsTheAddressesUnderItsPrefix) {
  EXPECT_TRUE(holds("192.168.4.0/22", "192.168.7.255"));
  EXPECT_FALSE(holds("192.168.4.0/22", "192.168.8.0"));
  EXPECT_TRUE(holds("192.168.4.0/22", "::ffff:192.168.4.1"));
  EXPECT_TRUE(holds("10.0.0.1", "10.0.0.1"));
  EXPECT_FALSE(holds("10.0.0.1", "10.0.0.0"));
  EXPECT_FALSE(holds("0.0.0.0/0", "fd00::1"));
  EXPECT_TRUE(holds("fc00::/7", "fd00::1"));
}

TEST(IpAddress, OnlyLoopbackIsLoopback) {
  for (const char* text : {"127.9.9.9", "::1", "::ffff:127.0.0.1"})
    EXPECT_TRUE(IpAddress::from_text(text)->is_loopback());
  for (const char* text : {"0.0.0.0", "::", "::7f00:1", "128.0.0.1"})
    EXPECT_FALSE(IpAddress::from_text(text)->is_loopback());
}

}  // namespace
}  // namespace weft
