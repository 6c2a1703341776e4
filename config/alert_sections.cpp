#include <algorithm>
#include <cctype>

#include "config/sections.hpp"
#include "net/url.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

constexpr size_t kMostNameBytes = 128;
constexpr Duration kLongest = 366 * kDay;

/// Visits each `[kind.NAME]`.
void named_tables(Section& top, std::string_view kind, const std::function<void(Section&, const std::string&)>& visit) {
  top.table(kind, [&](Section& all) {
    for (const std::string& name : all.keys()) {
      all.table(name, [&](Section& section) {
        if (name.empty()) section.refuse("the name is empty");
        if (const auto problem = name_problem(name, kMostNameBytes)) section.refuse("the name " + *problem);
        visit(section, name);
      });
    }
  });
}

void read_headers(Section& section, std::vector<Parameters::Entry>& headers) {
  for (const std::string& name : section.keys()) {
    section.read_text(name, [&](const std::string& value) {
      const auto is_in_name = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '-' || byte == '_'; };
      if (name.empty() || !std::ranges::all_of(name, is_in_name)) fail(Fault::Invalid, "use letters, digits, - and _");
      if (std::ranges::any_of(value, [](unsigned char byte) { return std::iscntrl(byte) != 0; })) {
        fail(Fault::Invalid, "a header cannot hold a line break or another control character");
      }
      headers.emplace_back(name, value);
    });
  }
}

void read_webhook(Section& section, ReceiverSettings& receiver) {
  std::string url;
  section.read_secret("url", "url_file", url);
  const size_t scheme_end = url.find("://");
  const size_t path =
      std::min(url.find_first_of("/?", scheme_end == std::string::npos ? 0 : scheme_end + 3), url.size());
  receiver.server = url.substr(0, path);
  receiver.target = url.substr(path);
  if (!Url::parse(receiver.server) || !fits_in_header(receiver.target)) {
    section.refuse(R"(give mqtt_topic, or a url such as "https://HOST/PATH", with no spaces and no password in it)");
  }
  section.read("tls_ca", receiver.tls_ca);
  section.table("headers", [&](Section& headers) { read_headers(headers, receiver.headers); });
  std::string token;
  section.read_secret("token", "token_file", token);
  if (!fits_in_header(token)) section.refuse("a token is one word of printable ASCII");
  if (!token.empty()) receiver.headers.emplace_back("Authorization", "Bearer " + token);
}

void read_publisher(Section& section, const Settings& settings, ReceiverSettings& receiver) {
  if (section.has("url") || section.has("url_file")) section.refuse("give url or mqtt_topic, not both");
  section.read_text("mqtt_topic", [&](const std::string& topic) {
    if (topic.empty() || topic.find_first_of("+#{") != std::string::npos || name_problem(topic, UINT16_MAX)) {
      fail(Fault::Invalid, "give one topic, with no wildcard or placeholder, such as weft/alerts");
    }
    receiver.mqtt_topic = topic;
  });
  if (!settings.mqtt.empty()) receiver.broker = settings.mqtt.front();
  section.table("mqtt", [&](Section& table) { receiver.broker = read_broker(table); });
  if (!receiver.broker) section.refuse(R"(there is no [[mqtt]] broker; name one here, as in mqtt = {host = "HOST"})");
  // A broker hangs up on the earlier of two clients with one id.
  receiver.broker->client_id += "-notify-" + receiver.name;
}

ReceiverSettings read_receiver(Section& section, const std::string& name, const Settings& settings) {
  ReceiverSettings receiver{.name = name, .origin = section.origin()};
  section.has("mqtt_topic") ? read_publisher(section, settings, receiver) : read_webhook(section, receiver);
  section.read("body", receiver.body);
  section.read_duration("group_wait", 0, kHour, receiver.group_wait);
  return receiver;
}

void read_selectors(Section& section, Parameters& selectors) {
  for (const char* key : {"namespace", "table", "prefix", "search"}) {
    section.read_text(key, [&](const std::string& value) { selectors.add(key, value); });
  }
  for (const char* key : {"sensor", "column", "derive", "filter"}) {
    section.read_list(key, [&](const std::string& value) { selectors.add(key, value); });
  }
  section.table("tag", [&](Section& tags) {
    for (const std::string& name : tags.keys()) {
      tags.read_list(name, [&](const std::string& value) { selectors.add("tag." + name, value); });
    }
  });
}

AlertSettings read_alert(Section& section, const std::string& name, std::span<const std::string_view> receivers) {
  AlertSettings alert{.name = name, .origin = section.origin()};
  read_selectors(section, alert.selectors);
  section.read_duration("silent", kSecond, kLongest, alert.silent);
  section.read_duration("for", 0, kLongest, alert.hold);
  section.read_duration("max_age", kSecond, 7 * kDay, alert.max_age);
  section.read_list("notify", [&](const std::string& receiver) {
    if (std::ranges::find(receivers, receiver) == receivers.end()) {
      fail(Fault::Invalid, "there is no table [notify.{}]{}", receiver, suggestion(receiver, receivers));
    }
    if (std::ranges::find(alert.notify, receiver) == alert.notify.end()) alert.notify.push_back(receiver);
  });
  if (alert.silent != 0 && (section.has("filter") || section.has("derive") || section.has("max_age"))) {
    section.refuse("an alert on silence takes no filter, derive or max_age");
  }
  if (section.has("filter") && section.has("column")) section.refuse("the filter names its column; leave out `column`");
  return alert;
}

}  // namespace

void read_alerts(Section& top, Settings& settings) {
  named_tables(top, "notify", [&](Section& section, const std::string& name) {
    settings.receivers.push_back(read_receiver(section, name, settings));
  });
  std::vector<std::string_view> receivers;
  receivers.reserve(settings.receivers.size());
  for (const ReceiverSettings& receiver : settings.receivers) receivers.push_back(receiver.name);
  named_tables(top, "alerts", [&](Section& section, const std::string& name) {
    settings.alerts.push_back(read_alert(section, name, receivers));
  });
}

}  // namespace weft
