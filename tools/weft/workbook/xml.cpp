#include "tools/weft/workbook/xml.hpp"

#include <charconv>
#include <exception>
#include <memory>
#include <new>

#include <expat.h>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

std::string_view without_prefix(const char* name) {
  const char* end = name;
  for (; *end != '\0'; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

struct Parse {
  XmlHandler& handler;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr failure;
  XmlAttributes attributes;
};

/// Exceptions must not pass through Expat, which is C.
void call_handler(void* data, auto call) {
  Parse& parse = *static_cast<Parse*>(data);
  try {
    if (!parse.failure) call(parse.handler);
  } catch (...) {
    parse.failure = std::current_exception();
    XML_StopParser(parse.parser.get(), XML_FALSE);
  }
}

void on_open(void* data, const char* name, const char** attributes) {
  call_handler(data, [&](XmlHandler& handler) {
    XmlAttributes& named = static_cast<Parse*>(data)->attributes;
    named.assign(attributes);
    handler.open(without_prefix(name), named);
  });
}

void on_close(void* data, const char* name) {
  call_handler(data, [&](XmlHandler& handler) { handler.close(without_prefix(name)); });
}

void on_text(void* data, const char* text, int size) {
  call_handler(data, [&](XmlHandler& handler) { handler.text({text, static_cast<size_t>(size)}); });
}

}  // namespace

void XmlAttributes::assign(const char** pairs) {
  pairs_.clear();
  for (; *pairs != nullptr; pairs += 2) pairs_.emplace_back(without_prefix(pairs[0]), pairs[1]);
}

std::optional<std::string_view> XmlAttributes::find(std::string_view name) const {
  for (const auto& [own, value] : pairs_) {
    if (own == name) return value;
  }
  return std::nullopt;
}

uint32_t XmlAttributes::count(std::string_view name, uint32_t if_absent) const {
  const auto given = find(name);
  return given ? count_in(*given) : if_absent;
}

uint32_t count_in(std::string_view text) {
  uint32_t count = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || stop != text.end()) {
    fail(Fault::Invalid, "the workbook is damaged: it has {} where a count belongs", Quoted{text});
  }
  return count;
}

void read_xml(const ZipArchive& archive, const std::string& part, XmlHandler& handler) {
  Parse parse{handler};
  XML_Parser parser = parse.parser.get();
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser, &parse);
  XML_SetElementHandler(parser, on_open, on_close);
  XML_SetCharacterDataHandler(parser, on_text);
  const auto feed = [&](std::string_view piece) {
    if (XML_Parse(parser, piece.data(), static_cast<int>(piece.size()), piece.empty() ? 1 : 0) == XML_STATUS_OK) return;
    if (parse.failure) std::rethrow_exception(parse.failure);
    fail(Fault::Invalid, "the workbook is damaged, or has a password ({}: {})", Quoted{part},
         XML_ErrorString(XML_GetErrorCode(parser)));
  };
  archive.read(part, feed);
  feed({});
}

}  // namespace weft
