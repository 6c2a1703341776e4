#pragma once

#include <cstdint>
#include <deque>
#include <memory_resource>
#include <vector>

#include "ingest/hash_tables.hpp"
#include "ingest/text/text.hpp"
#include "ingest/write_options.hpp"
#include "store/model/batch.hpp"

namespace weft {

/// Finds the rows of one body that give a cell different values, in as few passes over the body as it takes. Rows that
/// are in order of time, either way, take one pass and memory for each series. Others take 16 bytes each.
class Duplicates {
 public:
  /// `policy` is Refuse or Keep. With `is_wide`, an outline stands for the cells of all sensors.
  Duplicates(DuplicatePolicy policy, bool is_wide, std::pmr::memory_resource& memory);

  [[nodiscard]] bool wants_pass() const { return stage_ != Stage::Done; }
  /// Whether this pass may give `outline` in place of `place`.
  [[nodiscard]] bool takes_outlines() const { return stage_ == Stage::Order || stage_ == Stage::Repeats; }
  /// Whether this pass looks at an outline's `content`.
  [[nodiscard]] bool compares_content() const { return stage_ == Stage::Repeats; }
  /// After the last pass: whether any cell may be written twice, and whether stored rows must go through `place`.
  [[nodiscard]] bool has_repeats() const { return has_repeats_; }
  [[nodiscard]] bool moves_rows() const { return !suspects_.empty(); }

  static uint64_t sensor_hash(uint64_t table_hash, std::string_view id) { return hash_text(id, table_hash); }

  /// Takes a row by hashes alone. Rows that share a cell must have the same `sensor` and `column`, and differ in
  /// `content` if they differ in a value.
  void outline(uint64_t sensor, uint64_t column, Time time, uint64_t content);
  /// Takes the open row of `batch`, and returns the time to store it at. Throws Fault::Invalid to refuse it.
  Time place(const Batch& batch, uint32_t sensor_slot, Time time, uint64_t line);
  void end_pass();
  /// Forgets the first pass, whose times were wrong.
  void restart();

 private:
  enum class Stage : uint8_t {
    Order,    ///< Suspects each row that lies within the times that its series has had.
    Sample,   ///< If those are too many: does so again by cells, and compares the first suspects.
    Repeats,  ///< If that settles nothing: lists all rows, and suspects only those that repeat and differ.
    Cells,    ///< Compares the suspects' cells.
    Done,
  };
  struct Listed {
    uint64_t key;  ///< A `span_key`, with a hash of the column and the time in its low bits.
    uint64_t content;

    auto operator<=>(const Listed&) const = default;
  };
  struct OpenCell {
    uint64_t column;
    uint64_t value;
  };
  struct Cell {
    uint64_t value;
    uint64_t line;
    Time next_free;  ///< The times before it, from the cell's own on, are taken.
  };

  [[nodiscard]] uint64_t span_key(uint64_t sensor, Time time) const;
  /// Of the names that `batch` has gained.
  void hash_names(const Batch& batch);
  void hash_open_row(const Batch& batch);
  /// The earlier cell that the open row disagrees with, if any. `place` becomes that of its own cell.
  Cell* rival(uint64_t sensor, Time time, size_t& place);
  Time free_time(uint64_t sensor, Time time);
  void suspect_repeats();

  DuplicatePolicy policy_;
  bool is_wide_;
  Stage stage_ = Stage::Order;
  bool has_repeats_ = false;
  HashMap<TimeRange> series_;
  HashSet suspects_;  ///< By `span_key`.
  std::pmr::deque<Listed> listed_;
  HashMap<Cell> cells_;
  HashMap<Time> moved_;  ///< By the hash of a whole row, so that an equal one goes to the same time.

  std::vector<OpenCell> open_;
  // By slot, in the batch of this generation.
  std::vector<uint64_t> sensor_hashes_;
  std::vector<uint64_t> column_hashes_;
  uint64_t generation_ = 0;
};

}  // namespace weft
