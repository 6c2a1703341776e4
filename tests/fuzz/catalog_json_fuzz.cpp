#include "daemon/routes/catalog_json.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  weft::TableSettings settings;
  weft::Units units;
  try {
    if (size % 4 == 0) weft::parse_attribute_changes(text, {});
    if (text.starts_with('[')) weft::parse_attribute_edits(text, {});
    units = weft::change_settings(text, {}, settings);
  } catch (const weft::Error&) {
    return 0;
  }
  std::string written;
  weft::JsonWriter json(written);
  weft::write_settings(settings, units, json.begin_object());
  json.end_object();
  weft::TableSettings read;
  weft::require(weft::change_settings(written, {}, read) == units, "a table's units read back");
  weft::require(read == settings, "a table's settings read back");
  return 0;
}
