#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ingest/name_cache.hpp"

namespace weft {

struct JsonField {
  JsonKey* key;
  /// A number's `text` is its digits as they were written, which an id or a time needs.
  Value value;
};

/// Flattens one JSON object at a time. Each thread has one, and what it returns lasts until the next `read`.
class JsonFields {
 public:
  enum class Outcome { Read, Malformed, PastLimit };

  static JsonFields& of_this_thread();

  /// Sets the table and the rules for the objects that follow, until the cache is next prepared.
  virtual void prepare(NameCache& names, CachedTable& table, const WriteOptions& options) = 0;
  virtual Outcome read(std::string_view object) = 0;
  /// The quick way for the usual record: flat, with known keys in a known order, and with nothing to unescape.
  /// It is there for short records, as of narrow JSON and SenML, which take 1.5x to 1.7x as long through simdjson.
  /// Returns the end of the object at `at`, in padded text, or null if it needs `read`.
  virtual const char* read_familiar(const char* at) = 0;
  /// Why `read` failed.
  [[nodiscard]] virtual std::string problem() const = 0;
  [[nodiscard]] virtual std::span<const JsonField> fields() const = 0;

 protected:
  ~JsonFields() = default;
};

}  // namespace weft
