#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "store/model/chunk.hpp"
#include "store/model/series_summary.hpp"
#include "store/model/slots.hpp"

namespace weft {

/// Consecutive cells of one sensor and column that lie in one bucket, by ascending time. Never empty.
struct Cells {
  const Chunk& chunk;
  const Column& column;
  ValueType type;  ///< Of all of them: a change of type starts new `Cells`.
  uint32_t first;
  uint32_t end;

  [[nodiscard]] size_t size() const { return end - first; }
  [[nodiscard]] std::span<const uint64_t> bits() const { return {column.bits.data() + first, size()}; }
  [[nodiscard]] Value value(size_t cell) const { return column.value(first + cell); }
  [[nodiscard]] Time time(size_t cell) const { return chunk.times[column.rows[first + cell]]; }
  /// Its place in the plan's selection.
  [[nodiscard]] uint32_t sensor() const { return chunk.sensors[column.rows[first]]; }
};

/// Says where some `Cells` are, and which slot they go to. A slot stands for one group's bucket.
struct CellRun {
  uint32_t slot;
  uint32_t first;
  uint32_t end;
  ValueType type;
};

/// What an aggregate remembers of one column, for each slot.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  virtual void add(const Chunk& chunk, const Column& column, std::span<const CellRun> runs) = 0;
  virtual void add(uint32_t slot, const SeriesSummary& summary) = 0;
  [[nodiscard]] virtual size_t size_bytes() const = 0;
};

/// A state for which summaries will do. It names what it needs of them in `kSummaryParts`.
template <typename State>
concept TakesSummaries = requires(State state, const SeriesSummary& summary) { state.add(summary); };

/// An accumulator with a `State` a slot. `State` has `void add(const Cells&)`, unless it has its own `Input`, and
/// `size_t heap_bytes()` if it grows. One sensor's cells arrive by ascending time; those of a group's several sensors
/// interleave in no set order.
template <typename State>
class States final : public Accumulator, public Slots<State> {
 public:
  explicit States(uint64_t setting) : setting_(setting) {}
  static std::unique_ptr<Accumulator> make(uint64_t setting) { return std::make_unique<States>(setting); }

  void add(const Chunk& chunk, const Column& column, std::span<const CellRun> runs) override {
    for (const CellRun& run : runs) {
      State& state = this->at(run.slot);
      if constexpr (requires { state.heap_bytes(); }) heap_bytes_ -= state.heap_bytes();
      const Cells cells{chunk, column, run.type, run.first, run.end};
      if constexpr (requires { state.add(cells, setting_); }) {
        state.add(cells, setting_);
      } else if constexpr (requires { state.add(cells); }) {
        state.add(cells);
      }
      if constexpr (requires { state.heap_bytes(); }) heap_bytes_ += state.heap_bytes();
    }
  }
  void add([[maybe_unused]] uint32_t slot, [[maybe_unused]] const SeriesSummary& summary) override {
    if constexpr (TakesSummaries<State>) {
      State& state = this->at(slot);
      if constexpr (requires { state.heap_bytes(); }) heap_bytes_ -= state.heap_bytes();
      state.add(summary);
      if constexpr (requires { state.heap_bytes(); }) heap_bytes_ += state.heap_bytes();
    }
  }
  [[nodiscard]] size_t size_bytes() const override { return this->room() * sizeof(State) + heap_bytes_; }

 private:
  size_t heap_bytes_ = 0;
  uint64_t setting_;
};

/// A way to make one value of a bucket's cells.
struct Aggregate {
  /// What its accumulator is fed.
  enum class Input {
    Cells,
    Totals,  ///< Cells, or the store's summaries of them. The state is `TotalsState`.
    Oldest,  ///< Cells, of which it needs only each sensor's oldest in a bucket.
    Newest,
    Steps,    ///< How far a meter went up at each reading. The state is `Rise`.
    Holds,    ///< Values, with how long each held. The state is `HeldArea`.
    Changes,  ///< How many readings differ from the one before. The state is `ChangeCount`.
  };
  /// What a fill may put in an empty bucket.
  enum class WhenEmpty {
    AnyFill,
    NoNeighbours,  ///< A given number, but nothing carried or interpolated.
    Zero,
    ZeroSeconds,  ///< A float.
  };

  Input input = Input::Cells;
  WhenEmpty when_empty = WhenEmpty::AnyFill;
  /// Aggregates of one column that have the same `make`, `input` and `setting` share an accumulator.
  std::unique_ptr<Accumulator> (*make)(uint64_t setting) = nullptr;
  /// Null for no cell. Also asked of slots that were given nothing. A string, of any bytes, is copied at once.
  std::function<Value(Accumulator&, uint32_t slot)> result;
  uint64_t setting = 0;     ///< Given to a state whose `add` takes a second argument.
  bool holds_text = false;  ///< Whether its `Holds` include those of text.
  bool is_angle = false;    ///< Whether it gives degrees, which go round.
  /// What it takes from summaries. Nothing if it needs the readings.
  std::optional<SummaryParts> summary_parts;

  /// The aggregate that keeps a `State`, and gives `finish(state)`.
  template <typename State, typename Finish>
  static Aggregate of(Finish finish, Input input = Input::Cells, WhenEmpty when_empty = WhenEmpty::AnyFill) {
    Aggregate aggregate{input, when_empty, &States<State>::make,
                        [finish = std::move(finish)](Accumulator& states, uint32_t slot) -> Value {
                          return finish(static_cast<States<State>&>(states).at(slot));
                        }};
    if constexpr (TakesSummaries<State>) aggregate.summary_parts = State::kSummaryParts;
    if (input == Input::Steps || input == Input::Holds)
      aggregate.summary_parts = {.area = input == Input::Holds, .rise = input == Input::Steps};
    return aggregate;
  }
};

struct TotalsState {
  static constexpr SummaryParts kSummaryParts{.totals = true};

  Totals totals;

  void add(const SeriesSummary& summary) { totals.add(summary.totals); }
  void add(const Cells& cells) { totals.add(cells.type, cells.bits()); }
};

struct ChangeCount {
  uint64_t changes = 0;
  bool has_readings = false;
};

/// The same direction, from 0 up to 360. It is rounded to ten decimals, so that north is 0 and not 359.99999999999994.
Value as_bearing(double degrees);

/// One of the API's aggregates: `count`, `mean`, `p99.9`, `twmean`... Throws Fault::Invalid for any other name.
Aggregate aggregate_named(std::string_view name);

}  // namespace weft
