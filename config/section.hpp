#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/time.hpp"

namespace weft {

/// One table of a settings file. Every refusal is a Fault::Invalid that names the file, the line and the key.
///
/// Each `read` leaves its target alone if the key is absent. A key that nothing has asked for when the table's
/// visitor returns is refused as unknown.
class Section {
 public:
  using Visitor = std::function<void(Section&)>;
  using TextVisitor = std::function<void(const std::string&)>;

  /// Visits the top table of `toml`, which is the text of `file`.
  static void parse(std::string_view toml, const std::filesystem::path& file, const Visitor& visit);

  /// Calls `take` with the key's string. An Error that it throws is given the key's place.
  void read_text(std::string_view key, const TextVisitor& take);
  /// Calls `take` with each string, number or bool of a list, or with the one that stands for a list.
  void read_list(std::string_view key, const TextVisitor& take);
  void read(std::string_view key, std::string& text);
  void read(std::string_view key, bool& flag);
  /// A relative path is taken from the file's folder.
  void read(std::string_view key, std::filesystem::path& path);
  void read_choice(std::string_view key, std::span<const std::string_view> choices, std::string& chosen);
  void read_duration(std::string_view key, Duration least, Duration most, Duration& duration);
  void read_size(std::string_view key, size_t least, size_t most, size_t& bytes);
  std::optional<size_t> count(std::string_view key, size_t least, size_t most);
  /// Reads `key`, or the first line of the file that `key_file` names.
  void read_secret(std::string_view key, std::string_view key_file, std::string& secret);

  /// Visits `[key]`.
  void table(std::string_view key, const Visitor& visit);
  /// Visits `[key]`, or each `[[key]]`.
  void tables(std::string_view key, const Visitor& visit);

  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] bool has(std::string_view key) const;
  /// The file and line of the table.
  [[nodiscard]] std::string origin() const;
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  struct State;
  explicit Section(State& state) : state_(state) {}

  State& state_;
};

}  // namespace weft
