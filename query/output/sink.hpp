#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "query/output/sheet.hpp"

namespace weft {

/// A look at a page's rows before they are written, for a format whose start depends on them.
class Preview {
 public:
  virtual ~Preview() = default;
  /// The next sheet, which has rows and is good until the next call. Null at the end.
  virtual Sheet* next() = 0;
  /// Whether the sheets so far take all the memory that they may. Those are kept and written; to ask for another is to
  /// have the query run again, on the same snapshot.
  [[nodiscard]] virtual bool is_full() const = 0;
  /// From now on `next` may give other rows than the page's, perhaps none in a sheet, if that is cheaper. Those have
  /// the same groups, the same types in each column, and the same integers.
  virtual void skim() = 0;
  /// At the end: what leads to the rows that a limit kept out, if any.
  [[nodiscard]] virtual std::optional<std::string> cursor() const = 0;
};

/// Makes bytes of one format from a result's typed rows. One thread at a time uses it. Its heading outlives it.
class Sink {
 public:
  virtual ~Sink() = default;

  [[nodiscard]] virtual std::string_view content_type() const = 0;
  virtual void begin(std::string& out, Preview& rows) = 0;
  /// Starts on a sheet that has rows, once it is done with the last. The sheet stays until it is done with this one.
  virtual void take(Sheet& sheet) = 0;
  /// Whether it wants the next sheet.
  [[nodiscard]] virtual bool is_done() const = 0;
  /// Goes on with the sheet, and appends up to about 200 KiB, or nothing.
  virtual void append_piece(std::string& out) = 0;
  /// Appends a piece of what follows the rows, and returns whether that was the last. `cursor` leads to the rows that
  /// a limit kept out.
  virtual bool end(std::string& out, const std::optional<std::string>& cursor) = 0;
  /// What it holds, for the memory budget.
  [[nodiscard]] virtual size_t size_bytes() const = 0;
};

}  // namespace weft
