#include <algorithm>

#include "query/output/field_format.hpp"
#include "query/output/json_writer.hpp"

namespace weft {
namespace {

template <typename Syntax>
class JsonValues : public FieldFormat<Syntax> {  // NOLINT(bugprone-crtp-constructor-accessibility): it is abstract.
 public:
  using FieldFormat<Syntax>::FieldFormat;

  static constexpr bool kQuotesTimes = true;
  static char* write_text(char* out, std::string_view text) { return write_json_string(out, text); }
  static char* write_json(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }
  [[gnu::always_inline]] static char* write_float(char* out, double number) { return weft::write_float(out, number); }
  static char* write_missing(char* out) { return Format::put(out, "null"); }
};

class Json final : public JsonValues<Json> {
 public:
  using JsonValues::JsonValues;

  [[nodiscard]] std::string_view content_type() const override { return "application/json"; }
  void begin(std::string& out) const override {
    JsonWriter json(out);
    json.begin_object().key("columns").begin_array();
    for (const std::string_view name : heading().field_names()) json.string(name);
    json.end_array().key("rows").begin_array();
  }
  void end(std::string& out, const std::optional<std::string>& cursor) const override {
    out += "\n],\"next\":";
    JsonWriter(out).value(cursor ? Value::of_string(*cursor) : Value{});
    out += "}\n";
  }

  static char* open_row(char* out, bool first) { return first ? put(out, "\n[") : put(out, ",\n["); }
  static char* separate(char* out, size_t /*field*/) { return put(out, ","); }
  static char* close_row(char* out) { return put(out, "]"); }
};

class Ndjson final : public JsonValues<Ndjson> {
 public:
  Ndjson(const Heading& heading, const TextStyle& style) : JsonValues(heading, style) {
    for (const std::string_view name : heading.field_names()) {
      keys_.add(max_bytes(name), [&](char* out) {
        *out = keys_.joined().empty() ? '{' : ',';
        return put(write_json_string(out + 1, name), ":");
      });
    }
  }

  [[nodiscard]] std::string_view content_type() const override { return "application/x-ndjson"; }
  [[nodiscard]] size_t row_bytes() const override { return JsonValues::row_bytes() + keys_.joined().size(); }

  char* open_row(char* out, bool /*first*/) const { return keys_.write(out, 0); }
  char* separate(char* out, size_t field) const { return keys_.write(out, field); }
  static char* close_row(char* out) { return put(out, "}\n"); }

 private:
  Labels keys_;
};

}  // namespace

std::unique_ptr<Format> json_format(const Heading& heading, const TextStyle& style) {
  return std::make_unique<Json>(heading, style);
}

std::unique_ptr<Format> ndjson_format(const Heading& heading, const TextStyle& style) {
  return std::make_unique<Ndjson>(heading, style);
}

}  // namespace weft
