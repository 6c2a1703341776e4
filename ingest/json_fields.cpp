#include "ingest/json_fields.hpp"

#include <algorithm>

#include <simdjson.h>

#include "ingest/number.hpp"

namespace weft {
namespace {

namespace json = simdjson::ondemand;

static_assert(kTextPadding >= simdjson::SIMDJSON_PADDING);

/// A record may have this many keys for each column that a table may have, since not all are kept.
constexpr size_t kKeysPerColumn = 3;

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
    fields_.clear();
    keys_left_ = kKeysPerColumn * options_->limits.table_columns;
    limit_name_ = nullptr;
    culprit_ = {};
    json::document document;
    json::object object;
    if (succeeds(parser_.iterate(text.data(), text.size(), text.size() + kTextPadding).get(document)) &&
        succeeds(document.get_object().get(object)) && read_object(object, *root_, 1)) {
      if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return Outcome::Read;
      error_ = simdjson::TAPE_ERROR;
    }
    return limit_name_ == nullptr ? Outcome::Malformed : Outcome::PastLimit;
  }

  [[nodiscard]] std::string problem() const override {
    if (limit_name_ != nullptr) return fmt::format("the record is past the limit of {} {}", limit_, limit_name_);
    if (!culprit_.empty()) return fmt::format("{} is not a JSON value, or is out of range", Quoted{culprit_});
    if (error_ == simdjson::UTF8_ERROR) return "the record is not UTF-8; name another encoding with charset";
    return fmt::format("the record is not sound JSON: {}", simdjson::error_message(error_));
  }

  [[nodiscard]] std::span<const JsonField> fields() const override { return fields_; }

 private:
  bool succeeds(simdjson::error_code error) {
    if (error == simdjson::SUCCESS) [[likely]]
      return true;
    error_ = error;
    return false;
  }

  bool past_limit(size_t limit, const char* name) {
    limit_ = limit;
    limit_name_ = name;
    return false;
  }

  bool read_object(json::object& object, JsonKey& parent, size_t depth) {
    JsonKey** guess = &parent.first_child;
    for (auto member : object) {
      json::field field;
      if (!succeeds(std::move(member).get(field))) return false;
      JsonKey* key = *guess;
      if (key == nullptr || !key->expected.is_at(field.key().raw())) [[unlikely]] {
        key = key == nullptr ? nullptr : key->next;
        if (key == nullptr || !key->expected.is_at(field.key().raw())) {
          std::string_view name;
          if (!succeeds(field.unescaped_key().get(name)) || (key = child(parent, name, false)) == nullptr) return false;
          *guess = key;
        }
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
    if (key.rules_epoch != rules_epoch_) [[unlikely]]
      apply_rules(key);
    const std::string_view token = value.raw_json_token();
    double number = 0;
    if (read_short_decimal(token.data(), '.', number) == token.data() + token.size()) {
      fields_.push_back({&key, {ValueType::Float, std::bit_cast<uint64_t>(number), token}});
      return true;
    }
    return read_other_value(value, token, key, depth);
  }

  bool read_other_value(json::value& value, std::string_view token, JsonKey& key, size_t depth) {
    if (token.starts_with('"')) {
      std::string_view text;
      if (!succeeds(value.get_string().get(text))) return false;
      fields_.push_back({&key, Value::of_string(text)});
      return true;
    }
    if (token.starts_with('{') || token.starts_with('[')) {
      if (depth >= options_->limits.json_depth) return past_limit(options_->limits.json_depth, "levels of depth");
      json::object object;
      json::array array;
      return token[0] == '{' ? succeeds(value.get_object().get(object)) && read_object(object, key, depth + 1)
                             : succeeds(value.get_array().get(array)) && read_array(array, key, depth + 1);
    }
    token = trimmed(token);
    auto scalar = number_in(token);
    if (scalar) scalar->text = token;
    if (!scalar) scalar = token == "null" ? Value() : bool_in(token);
    if (!scalar) {
      culprit_ = token;
      return succeeds(simdjson::TAPE_ERROR);
    }
    fields_.push_back({&key, *scalar});
    return true;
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
  size_t keys_left_ = 0;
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
