#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "tools/weft/workbook/formats.hpp"
#include "tools/weft/workbook/number_format.hpp"
#include "tools/weft/workbook/xml.hpp"

namespace weft {
namespace {

/// The parts that one part refers to.
class Relationships final : public XmlHandler {
 public:
  Relationships(const ZipArchive& archive, const std::filesystem::path& part) : folder_(part.parent_path()) {
    read_xml(archive, folder_ / "_rels" / (part.filename() += ".rels"), *this);
  }

  /// These are empty if there is none.
  std::string by_id(const std::string& id) { return by_id_[id]; }
  std::string by_type(const std::string& type) { return by_type_[type]; }

 private:
  void open(std::string_view name, const XmlAttributes& attributes) override {
    if (name != "Relationship") return;
    const std::string part = (folder_ / attributes.text("Target")).lexically_normal().relative_path();
    by_id_.emplace(attributes.text("Id"), part);
    by_type_.emplace(std::filesystem::path(attributes.text("Type")).filename(), part);
  }

  std::filesystem::path folder_;
  std::map<std::string, std::string> by_id_;
  std::map<std::string, std::string> by_type_;
};

struct Book final : XmlHandler {
  struct Entry {
    std::string name;
    std::string id;
    bool is_hidden;
  };

  void open(std::string_view name, const XmlAttributes& attributes) override {
    if (name == "workbookPr" && attributes.flag("date1904")) counts_from_1904 = true;
    if (name == "calcPr") wants_calculation = attributes.flag("fullCalcOnLoad");
    if (name != "sheet") return;
    sheets.push_back({std::string(attributes.text("name")), std::string(attributes.text("id")),
                      attributes.find("state").value_or("visible") != "visible"});
  }

  std::vector<Entry> sheets;
  bool counts_from_1904 = false;
  bool wants_calculation = false;
};

class Styles final : public XmlHandler {
 public:
  [[nodiscard]] NumberFormat format_of(uint32_t style) const {
    return style < formats_.size() ? formats_[style] : NumberFormat();
  }

 private:
  void open(std::string_view name, const XmlAttributes& attributes) override {
    if (name == "cellXfs") is_in_cell_styles_ = true;
    if (name != "numFmt" && (name != "xf" || !is_in_cell_styles_)) return;
    const uint32_t id = attributes.count("numFmtId", 0);
    if (name == "numFmt") {
      own_.emplace(id, NumberFormat::of_code(attributes.text("formatCode")));
    } else {
      formats_.push_back(own_.contains(id) ? own_[id] : NumberFormat::built_in(id));
    }
  }
  void close(std::string_view name) override {
    if (name == "cellXfs") is_in_cell_styles_ = false;
  }

  std::map<uint32_t, NumberFormat> own_;
  std::vector<NumberFormat> formats_;
  bool is_in_cell_styles_ = false;
};

/// Gathers a value, or the runs of a text without their phonetic guides.
class CellContent {
 public:
  void open(std::string_view name) {
    if (name == "rPh") is_phonetic_ = true;
    is_inside_ = name == "v" || (name == "t" && !is_phonetic_);
  }
  void close(std::string_view name) {
    if (name == "rPh") is_phonetic_ = false;
    is_inside_ = false;
  }
  void add(std::string_view piece) {
    if (is_inside_) append_cell_text(text_, piece);
  }
  void clear() { text_.clear(); }
  [[nodiscard]] std::string_view raw() const { return text_; }

  /// Control characters, which XML cannot hold, are spelled like `_x000D_`.
  [[nodiscard]] std::string unescaped() const {
    constexpr size_t kEscapeBytes = 7;
    std::string text = text_;
    for (size_t at = 0; (at = text.find("_x00", at)) != std::string::npos && at + kEscapeBytes <= text.size(); ++at) {
      const char* last = &text[at + kEscapeBytes - 1];
      unsigned code = 0;
      if (std::from_chars(&text[at + 2], last, code, 16).ptr != last || *last != '_' || code > 0x7F) continue;
      text.replace(at, kEscapeBytes, 1, static_cast<char>(code));
    }
    return text;
  }

 private:
  std::string text_;
  bool is_inside_ = false;
  bool is_phonetic_ = false;
};

class SharedStrings final : public XmlHandler {
 public:
  [[nodiscard]] std::string_view at(size_t index) const {
    if (index + 1 >= ends_.size()) fail(Fault::Invalid, "the workbook is damaged: it has no string {}", index);
    return std::string_view(all_).substr(ends_[index], ends_[index + 1] - ends_[index]);
  }

 private:
  void open(std::string_view name, const XmlAttributes& /*attributes*/) override { content_.open(name); }
  void text(std::string_view piece) override { content_.add(piece); }
  void close(std::string_view name) override {
    content_.close(name);
    if (name != "si") return;
    all_ += content_.unescaped();
    ends_.push_back(all_.size());
    content_.clear();
  }

  CellContent content_;
  std::string all_;
  std::vector<size_t> ends_{0};
};

/// Of a reference such as `AB12`.
uint64_t column_in(std::string_view reference) {
  uint64_t number = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (letter >= 'A' && letter <= 'Z') number = number * 26 + (letter - 'A' + 1);
  }
  if (number == 0) fail(Fault::Invalid, "the workbook is damaged: {} names no cell", Quoted{reference});
  return number - 1;
}

class SheetReader final : public XmlHandler {
 public:
  SheetReader(const Book& book, const Styles& styles, const SharedStrings& strings, SheetWriter& writer)
      : book_(book), styles_(styles), strings_(strings), writer_(writer) {}

 private:
  void open(std::string_view name, const XmlAttributes& attributes) override {
    content_.open(name);
    if (name == "c") {
      const auto reference = attributes.find("r");
      column_ = reference ? column_in(*reference) : column_;
      type_ = attributes.text("t");
      style_ = attributes.count("s", 0);
      has_formula_ = false;
      content_.clear();
    } else if (name == "f") {
      has_formula_ = true;
    } else if (name == "row" && is_in_data_) {
      row_ = attributes.count("r", row_ + 1);
      column_ = 0;
      writer_.start_row(row_ - 1);
    } else if (name == "sheetData") {
      is_in_data_ = true;
    }
  }

  void text(std::string_view piece) override { content_.add(piece); }

  void close(std::string_view name) override {
    content_.close(name);
    if (!is_in_data_) return;
    if (name == "c") writer_.add(column_++, cell());
    if (name == "row") writer_.end_row();
    if (name == "sheetData") is_in_data_ = false;
  }

  [[nodiscard]] SheetCell cell() const {
    const std::string_view value = content_.raw();
    if (type_ == "str" || type_ == "inlineStr") return SheetCell::of_text(content_.unescaped());
    // Libraries, which work nothing out, leave a formula's result empty or 0, and ask to have it calculated.
    if (has_formula_ && (value.empty() || (value == "0" && book_.wants_calculation && type_ != "b"))) {
      return {SheetCell::Kind::UnsavedFormula};
    }
    if (value.empty() || type_ == "e") return {};
    if (type_ == "s") return SheetCell::of_text(strings_.at(count_in(trimmed(value))));
    if (type_ == "b") return SheetCell::of_bool(value == "1" || value == "true");
    if (type_ == "d") return SheetCell::of_iso_date(value);
    return styles_.format_of(style_).cell_of(value, book_.counts_from_1904);
  }

  const Book& book_;
  const Styles& styles_;
  const SharedStrings& strings_;
  SheetWriter& writer_;
  bool is_in_data_ = false;
  uint32_t row_ = 0;  ///< From 1.
  uint64_t column_ = 0;
  std::string type_;
  uint32_t style_ = 0;
  bool has_formula_ = false;
  CellContent content_;
};

}  // namespace

void read_xlsx(const ZipArchive& archive, SheetWriter& writer) {
  const std::string main_part = Relationships(archive, "").by_type("officeDocument");
  if (main_part.ends_with(".bin")) fail(Fault::Invalid, "it is a binary workbook (.xlsb); save it as .xlsx");
  Book book;
  read_xml(archive, main_part, book);
  if (book.sheets.empty()) fail(Fault::Invalid, "it is an Office document, but not a workbook");
  Relationships parts(archive, main_part);
  Styles styles;
  SharedStrings strings;
  if (const std::string part = parts.by_type("styles"); archive.has(part)) read_xml(archive, part, styles);
  if (const std::string part = parts.by_type("sharedStrings"); archive.has(part)) read_xml(archive, part, strings);
  for (const Book::Entry& entry : book.sheets) {
    if (!writer.start_sheet(entry.name, entry.is_hidden) || entry.id.empty()) continue;
    SheetReader sheet(book, styles, strings, writer);
    read_xml(archive, parts.by_id(entry.id), sheet);
  }
}

}  // namespace weft
