#include "daemon/alerts/body_template.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <simdjson.h>

#include "query/output/json_writer.hpp"
#include "store/model/error.hpp"
#include "store/model/parameters.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::alerting {
namespace {

constexpr std::array<std::string_view, 11> kPlaceholders{"alert", "state", "namespace", "table", "sensor", "column",
                                                         "value", "time",  "count",     "id",    "message"};
// These keep a sentence within the 3,000 characters that chat services take.
constexpr size_t kNamedSensors = 5;
constexpr size_t kMostQuotedBytes = 300;

std::string shortened(std::string_view text) {
  if (text.size() <= kMostQuotedBytes) return std::string(text);
  size_t end = kMostQuotedBytes;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string text_of(const Value& value) {
  std::string text(value.text);
  if (value.is_number()) JsonWriter(text).value(value);
  return text;
}

std::string sensor_list(const Message& message) {
  const size_t named = std::min(kNamedSensors, message.listed.size());
  std::string list;
  for (size_t each = 0; each < named; ++each) list += (each == 0 ? "" : ", ") + shortened(message.listed[each].sensor);
  return named == message.sensors ? list : fmt::format("{} and {} more", list, message.sensors - named);
}

/// What a message says, by the names of the placeholders.
class Fields {
 public:
  explicit Fields(const Message& message)
      : message_(message),
        first_(message.listed.front()),
        time_(format_time(first_.reading.time())),
        id_(message.ids.size() == 1 ? fmt::format("{}", message.ids.front())
                                    : fmt::format("{}-{}", message.ids.front(), message.ids.back())),
        sensors_(message.sensors == 1 ? first_.sensor : sensor_list(message)),
        sentence_(sentence()) {}

  Value operator[](std::string_view name) const {
    if (name == "value") return first_.reading.value();
    if (name == "count") return Value::of_uint(message_.sensors);
    if (name == "column") return first_.column.empty() ? Value{} : Value::of_string(first_.column);
    if (name == "alert") return Value::of_string(first_.alert);
    if (name == "state") return Value::of_string(first_.is_firing ? "firing" : "resolved");
    if (name == "namespace") return Value::of_string(first_.table.space);
    if (name == "table") return Value::of_string(first_.table.table);
    if (name == "sensor") return Value::of_string(sensors_);
    if (name == "time") return Value::of_string(time_);
    return Value::of_string(name == "id" ? id_ : sentence_);
  }

 private:
  [[nodiscard]] std::string sentence() const {
    if (message_.is_trial) return fmt::format("This is a trial of {}", first_.alert);
    const std::string start = fmt::format("{} is {} for", first_.alert, first_.is_firing ? "firing" : "resolved");
    if (message_.sensors > 1) return fmt::format("{} {} sensors: {}", start, message_.sensors, sensors_);
    if (first_.column.empty())
      return fmt::format("{} {}: its last reading is of {}", start, shortened(sensors_), time_);
    return fmt::format("{} {}: {} is {}", start, shortened(sensors_), shortened(first_.column),
                       shortened(text_of(first_.reading.value())));
  }

  const Message& message_;
  const Notice& first_;
  std::string time_;
  std::string id_;
  std::string sensors_;
  std::string sentence_;
};

std::string default_body(const Message& message) {
  const Fields fields(message);
  std::string body;
  JsonWriter json(body);
  json.begin_object();
  for (const std::string_view name : kPlaceholders) {
    json.key(name).value(name == "sensor" ? Value::of_string(message.listed.front().sensor) : fields[name]);
  }
  if (message.is_trial) json.key("test").boolean(true);
  if (message.sensors > 1) {
    json.key("sensors").begin_array();
    for (const Notice& notice : message.listed) {
      json.begin_object().key("table").string(notice.table.table).key("sensor").string(notice.sensor);
      json.key("value").value(notice.reading.value()).key("time").string(format_time(notice.reading.time()));
      json.end_object();
    }
    json.end_array();
  }
  json.end_object();
  return body;
}

/// Whether it opens an object, or a list of them. `[{alert}] ...` does not.
bool looks_like_json(std::string_view text) {
  std::string start(text);
  std::erase_if(start, [](unsigned char byte) { return std::isspace(byte) != 0; });
  return start.starts_with("{\"") || start.starts_with("[{\"");
}

/// The word in braces that `text` starts with, if any.
std::string_view placeholder_at(std::string_view text) {
  if (!text.starts_with('{')) return {};
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", 1);
  return end != std::string_view::npos && text[end] == '}' ? text.substr(1, end - 1) : std::string_view();
}

}  // namespace

BodyTemplate::BodyTemplate(std::string_view text, std::string content_type) : content_type_(std::move(content_type)) {
  if (content_type_.empty()) {
    content_type_ = text.empty() || looks_like_json(text) ? "application/json" : "text/plain; charset=utf-8";
  }
  if (text.empty()) return;
  const auto is = [this](std::string_view kind) {
    return !std::ranges::search(content_type_, kind, {}, [](unsigned char byte) { return std::tolower(byte); }).empty();
  };
  if (is("urlencoded")) {
    parse(text, Escaping::Form);
  } else if (is("xml") || is("html")) {
    parse(text, Escaping::Markup);
  } else if (is("json")) {
    parse(text, Escaping::JsonValue);
    simdjson::dom::parser parser;
    if (parser.parse(render({.listed = {Notice{}}, .ids = {0}})).error() != simdjson::SUCCESS) {
      fail(Fault::Invalid, "it is not valid JSON; mend it, or set another Content-Type in `headers`");
    }
  } else {
    parse(text, Escaping::None);
  }
}

void BodyTemplate::parse(std::string_view text, Escaping escaping) {
  parts_.emplace_back();
  while (!text.empty()) {
    if (const std::string_view name = placeholder_at(text); !name.empty()) {
      if (std::ranges::find(kPlaceholders, name) == kPlaceholders.end()) {
        fail(Fault::Invalid, "there is no placeholder {{{}}}{}", name, suggestion(name, kPlaceholders));
      }
      parts_.back().placeholder = name;
      parts_.back().escaping = escaping;
      parts_.emplace_back();
      text.remove_prefix(name.size() + 2);
      continue;
    }
    const bool is_in_string = escaping == Escaping::JsonString;
    if (text.front() == '"' && (is_in_string || escaping == Escaping::JsonValue)) {
      escaping = is_in_string ? Escaping::JsonValue : Escaping::JsonString;
    }
    const std::string_view literal = text.substr(0, is_in_string && text.front() == '\\' ? 2 : 1);
    parts_.back().before += literal;
    text.remove_prefix(literal.size());
  }
}

void BodyTemplate::append(std::string& out, const Value& value, Escaping escaping) {
  const std::string text = text_of(value);
  switch (escaping) {
    case Escaping::None:
      out += text;
      break;
    case Escaping::JsonValue:
      JsonWriter(out).value(value);
      break;
    case Escaping::JsonString: {
      std::string quoted;
      append_json_string(quoted, text);
      out.append(quoted, 1, quoted.size() - 2);
      break;
    }
    case Escaping::Form:
      out.append(Parameters({{"", text}}).to_form(), 1);
      break;
    case Escaping::Markup:
      for (const char byte : text) {
        const bool is_markup = std::string_view("<>&\"'").find(byte) != std::string_view::npos;
        out += is_markup ? fmt::format("&#{:d};", byte) : std::string(1, byte);
      }
      break;
  }
}

std::string BodyTemplate::render(const Message& message) const {
  if (parts_.empty()) return default_body(message);
  const Fields fields(message);
  std::string body;
  for (const Part& part : parts_) {
    body += part.before;
    if (!part.placeholder.empty()) append(body, fields[part.placeholder], part.escaping);
  }
  return body;
}

}  // namespace weft::alerting
