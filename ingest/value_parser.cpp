#include "ingest/parser.hpp"
#include "ingest/text/number.hpp"

namespace weft {
namespace {

/// The whole text is one untimed value: a number, a bool, or else a string.
class ValueParser final : public Parser {
 public:
  using Parser::Parser;

 private:
  bool parse(const char* /*stop*/) override {
    if (!last_) return false;
    const std::string_view text = trimmed(unread());
    at_ = end_;
    if (!text.empty() && !add_reading(text)) refuse(1);
    return true;
  }

  bool add_reading(std::string_view text) {
    if (!default_sensor()) return because("a bare value needs a sensor; put {{sensor}} in the topic, or set sensor");
    if (!is_utf8(text)) return because("the value {} is not UTF-8", Quoted{text});
    CachedTable& table = default_table();
    CachedMember* sensor = sensor_named(table, *default_sensor());
    const std::string& column = origin_.topic.column.empty() ? options_.column : origin_.topic.column;
    if (sensor == nullptr || !add_cell(table, column, bare_value(text))) return false;
    accept(names_->sensor_slot(*sensor), std::nullopt, 1);
    return true;
  }
};

}  // namespace

std::unique_ptr<Parser> make_value_parser(const ParseJob& job) { return std::make_unique<ValueParser>(job); }

}  // namespace weft
