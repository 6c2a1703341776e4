#include "daemon/routes/catalog_json.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  weft::TableSettings settings;
  try {
    if (size % 4 == 0) weft::parse_attribute_changes(text, {});
    weft::change_settings(text, {}, settings);
  } catch (const weft::Error&) {
    return 0;
  }
  std::string written;
  weft::JsonWriter json(written);
  weft::write_settings(settings, json.begin_object());
  json.end_object();
  weft::TableSettings read;
  weft::change_settings(written, {}, read);
  weft::require(read == settings, "a table's settings read back");
  return 0;
}
