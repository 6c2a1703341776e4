#include "ingest/json/fields.hpp"

#include <algorithm>

#include <simdjson.h>

#include "ingest/text/number.hpp"

namespace weft {
namespace {

namespace json = simdjson::ondemand;

static_assert(kTextPadding >= simdjson::SIMDJSON_PADDING);

/// A record may have this many keys for each column that a table may have, since not all are kept.
constexpr size_t kKeysPerColumn = 3;
/// Each value's path repeats the keys above it, so a short record could spell out names of any size.
constexpr size_t kPathBytesPerByte = 64;

/// The key that `text` starts with, if it is `guess` or, one or two being left out this time, soon follows that.
[[gnu::always_inline]] inline JsonKey* expected_at(const char* text, JsonKey* guess) {
  for (int tries = 0; tries < 3 && guess != nullptr; ++tries, guess = guess->next) {
    if (guess->expected.is_at(text)) return guess;
  }
  return nullptr;
}

const char* after_space(const char* at) { return *at == ' ' ? at + 1 : at; }

/// The first quote, backslash, control character or byte that is not ASCII.
const char* end_of_plain_text(const char* at) {
  return first_marked(at, [](uint64_t word) {
    return marks_of(word, '"') | marks_of(word, '\\') | marks_below(word, ' ') | (word & each_byte(0x80));
  });
}

class OnDemandFields final : public JsonFields {
 public:
  void prepare(NameCache& names, CachedTable& table, const WriteOptions& options) override {
    names_ = &names;
    options_ = &options;
    rules_epoch_ = names.rules_epoch(options.keys);
    if (table.json_root == nullptr) table.json_root = &names.add_json_key(CacheKey::of(&table, ""), "");
    root_ = table.json_root;
  }

  Outcome read(std::string_view text) override {
    field_count_ = 0;
    keys_left_ = kKeysPerColumn * options_->limits.table_columns;
    most_path_bytes_ = std::min(kPathBytesPerByte * text.size(), 2 * options_->limits.record_bytes);
    path_bytes_ = 0;
    limit_name_ = nullptr;
    culprit_ = {};
    // simdjson looks at the byte after a record whose brackets do not match, and must not find the next record there.
    record_ = text;
    const char* copy = PaddedText(record_).view().data();
    json::document document;
    json::object object;
    if (succeeds(parser_.iterate(copy, text.size(), text.size() + kTextPadding).get(document)) &&
        succeeds(document.get_object().get(object)) && read_object(object, *root_, 1)) {
      if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return Outcome::Read;
      error_ = simdjson::TAPE_ERROR;
    }
    return limit_name_ == nullptr ? Outcome::Malformed : Outcome::PastLimit;
  }

  const char* read_familiar(const char* at) override {
    field_count_ = 0;
    const size_t most = options_->limits.table_columns;
    for (JsonKey* key = root_->first_child; field_count_ < most; key = key->next) {
      at = after_space(at + 1);
      key = *at == '"' ? expected_at(at + 1, key) : nullptr;
      if (key == nullptr || key->rules_epoch != rules_epoch_) break;
      at += key->key.text.size() + 2;
      at = *at == ':' ? add_familiar(*key, after_space(at + 1)) : nullptr;
      if (at == nullptr) break;
      if (*at != ',') return *at == '}' ? at + 1 : nullptr;
    }
    return nullptr;
  }

  [[nodiscard]] std::string problem() const override {
    if (limit_name_ != nullptr) return fmt::format("the record is past the limit of {} {}", limit_, limit_name_);
    if (!culprit_.empty()) return fmt::format("{} is not a JSON value, or is out of range", Quoted{culprit_});
    if (error_ == simdjson::UTF8_ERROR) return "the record is not UTF-8; name another encoding with charset";
    return fmt::format("the record is not sound JSON: {}", simdjson::error_message(error_));
  }

  [[nodiscard]] std::span<const JsonField> fields() const override { return {fields_.data(), field_count_}; }

 private:
  bool succeeds(simdjson::error_code error) {
    if (error != simdjson::SUCCESS) [[unlikely]] {
      error_ = error;
    }
    return error == simdjson::SUCCESS;
  }

  /// Writes in place: a copy would read wide what was just written narrow, which stalls the processor.
  [[gnu::always_inline]] void add(JsonKey& key, const Value& value) {
    if (field_count_ == fields_.size()) fields_.resize(2 * field_count_ + 1);
    fields_[field_count_++] = {&key, value};
  }

  bool past_limit(size_t limit, const char* name) {
    limit_ = limit;
    limit_name_ = name;
    return false;
  }

  bool read_object(json::object& object, JsonKey& parent, size_t depth) {
    JsonKey** guess = &parent.first_child;
    for (auto member : object) {
      if (!succeeds(member.error())) return false;
      json::field& field = member.value_unsafe();
      JsonKey* key = expected_at(field.key().raw(), *guess);
      if (key == nullptr) [[unlikely]] {
        std::string_view name;
        if (!succeeds(field.unescaped_key().get(name))) return false;
        key = child(parent, name, false);
        if (key == nullptr) return false;
        *guess = key;
      }
      guess = &key->next;
      if (!read_value(field.value(), *key, depth)) return false;
    }
    return true;
  }

  bool read_array(json::array& array, JsonKey& parent, size_t depth) {
    size_t place = 0;
    for (auto element : array) {
      json::value value;
      if (!succeeds(element.get(value))) return false;
      const fmt::format_int name(place++);
      JsonKey* key = child(parent, {name.data(), name.size()}, true);
      if (key == nullptr || !read_value(value, *key, depth)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] bool read_value(json::value& value, JsonKey& key, size_t depth) {
    if (keys_left_-- == 0) return past_limit(options_->limits.table_columns, "columns");
    path_bytes_ += key.path.size();
    if (path_bytes_ > most_path_bytes_) return past_limit(most_path_bytes_, "bytes in the paths of its values");
    if (key.rules_epoch != rules_epoch_) [[unlikely]] {
      apply_rules(key);
    }
    const std::string_view token = value.raw_json_token();
    double number = 0;
    if (read_all_short_decimal(token, '.', number)) {
      add(key, {ValueType::Float, std::bit_cast<uint64_t>(number), token});
      return true;
    }
    return read_other_value(value, token, key, depth);
  }

  bool read_other_value(json::value& value, std::string_view token, JsonKey& key, size_t depth) {
    if (token.starts_with('"')) {
      std::string_view text;
      if (!succeeds(value.get_string().get(text))) return false;
      add(key, Value::of_string(text));
      return true;
    }
    if (token.starts_with('{') || token.starts_with('[')) {
      if (depth >= options_->limits.json_depth) return past_limit(options_->limits.json_depth, "levels of depth");
      json::object object;
      json::array array;
      return token[0] == '{' ? succeeds(value.get_object().get(object)) && read_object(object, key, depth + 1)
                             : succeeds(value.get_array().get(array)) && read_array(array, key, depth + 1);
    }
    culprit_ = trimmed(token);
    if (!add_bare(key, culprit_)) return succeeds(simdjson::TAPE_ERROR);
    culprit_ = {};
    return true;
  }

  bool add_bare(JsonKey& key, std::string_view token) {
    // Of so few digits, both operands of the division are exact.
    constexpr size_t kMostExactBytes = 16;
    const std::optional<PlainDecimal> plain = plain_decimal_in(token);
    if (plain && plain->fraction.count == 0) {
      const Value number = whole_number(plain->whole);
      add(key, {number.type, number.bits, token});
    } else if (plain && token.size() <= kMostExactBytes) {
      const uint32_t scale = kPowersOfTen[plain->fraction.count];
      const double number = static_cast<double>(plain->whole * scale + plain->fraction.value) / scale;
      add(key, {ValueType::Float, std::bit_cast<uint64_t>(number), token});
    } else if (const auto number = number_in(token)) {
      add(key, {number->type, number->bits, token});
    } else if (const auto word = token == "null" ? Value() : bool_in(token)) {
      add(key, *word);
    } else {
      return false;
    }
    return true;
  }

  /// Returns the value's end, or null.
  [[gnu::always_inline]] const char* add_familiar(JsonKey& key, const char* at) {
    if (*at == '"') {
      const char* quote = end_of_plain_text(at + 1);
      add(key, Value::of_string({at + 1, quote}));
      return *quote == '"' ? quote + 1 : nullptr;
    }
    double number = 0;
    const char* stop = read_short_decimal(at, '.', number);
    if (stop != nullptr && (*stop == ',' || *stop == '}')) {
      add(key, {ValueType::Float, std::bit_cast<uint64_t>(number), {at, stop}});
      return stop;
    }
    stop = first_marked(
        at, [](uint64_t word) { return marks_of(word, ',') | marks_of(word, '}') | marks_below(word, ' ' + 1); });
    return add_bare(key, {at, stop}) ? stop : nullptr;
  }

  JsonKey* child(JsonKey& parent, std::string_view name, bool is_element) {
    // An element is kept apart from a key that is the same number.
    const auto key = CacheKey::of(is_element ? static_cast<void*>(&parent.path) : &parent, name);
    if (JsonKey* known = names_->json_keys().find(key)) return known;
    if (parent.path.size() + name.size() > options_->limits.name_bytes) {
      past_limit(options_->limits.name_bytes, "bytes in a name");
      return nullptr;
    }
    path_.assign(parent.path).append(&parent == root_ ? "" : ".").append(name);
    JsonKey& added = names_->add_json_key(key, path_);
    added.parent = &parent;
    added.is_element = is_element;
    const auto escaped = [](char byte) {
      return byte == '"' || byte == '\\' || static_cast<unsigned char>(byte) < ' ';
    };
    if (std::ranges::none_of(name, escaped)) added.expected = ExpectedText(added.key.text, '"');
    return &added;
  }

  void apply_rules(JsonKey& key) const {
    const KeyOptions& keys = options_->keys;
    key.rules_epoch = rules_epoch_;
    key.claim = claim_of(key.path, keys);
    key.kept = column_of(key.path, keys).has_value();
    key.numeric = is_listed(key.path, keys.numbers);
    key.column = nullptr;
    key.dates_an_element = false;
    if (!key.parent->is_element) return;
    if (is_listed(key.parent->parent->path, keys.pairs)) {
      if (key.key.text == keys.pair_name) key.claim = {KeyRole::PairName};
      if (key.key.text == keys.pair_value) key.claim = {KeyRole::PairValue};
      key.kept = false;
    } else {
      key.dates_an_element = key.kept && claim_of(key.key.text, keys).role == KeyRole::Timestamp;
    }
  }

  json::parser parser_;
  NameCache* names_ = nullptr;
  const WriteOptions* options_ = nullptr;
  JsonKey* root_ = nullptr;
  uint64_t rules_epoch_ = 0;
  std::vector<JsonField> fields_;
  size_t field_count_ = 0;
  size_t keys_left_ = 0;
  size_t path_bytes_ = 0;
  size_t most_path_bytes_ = 0;
  std::string record_;
  std::string path_;

  simdjson::error_code error_ = simdjson::SUCCESS;
  std::string_view culprit_;
  size_t limit_ = 0;
  const char* limit_name_ = nullptr;
};

}  // namespace

JsonFields& JsonFields::of_this_thread() {
  thread_local OnDemandFields fields;
  return fields;
}

}  // namespace weft
