#include "columnar/parquet/dictionary.hpp"

#include <bit>
#include <vector>

#include <xxhash.h>

namespace weft::columnar {
namespace {

constexpr size_t kMostEntries = 1 << 17;
/// If nearly all of so many first values differ, the rest are not worth a look.
constexpr size_t kTrialValues = 8192;
constexpr size_t kMostTrialEntries = kTrialValues / 100 * 99;
/// Values that were chosen to collide cost the dictionary, and no more time than this many probes each.
constexpr size_t kMostProbesPerValue = 8;

/// An open-addressed table of places among the entries.
template <typename Hash, typename Equal>
class DictionaryBuilder {
 public:
  DictionaryBuilder(Hash hash, Equal equal) : hash_(hash), equal_(equal) { rehash(12); }

  /// With `is_sure`, the values are known to be costly without a dictionary, so there is no trial.
  std::optional<ValueDictionary> build(std::span<const uint64_t> values, size_t most_entries, bool is_sure) {
    result_.indices.resize(values.size());
    uint32_t* const indices = result_.indices.data();
    size_t probes_left = kMostProbesPerValue * values.size();
    for (size_t place = 0; place < values.size(); ++place) {
      const uint64_t value = values[place];
      size_t slot = first_slot(value);
      for (; slots_[slot].index != kFree && !equal_(slots_[slot].value, value); slot = next_slot(slot)) {
        if (--probes_left == 0) return std::nullopt;
      }
      indices[place] = slots_[slot].index;
      if (indices[place] != kFree) [[likely]] {
        continue;
      }
      const size_t count = result_.entries.size();
      if (count == most_entries || (!is_sure && count == kMostTrialEntries && place < kTrialValues))
        return std::nullopt;
      indices[place] = count;
      slots_[slot] = {value, indices[place]};
      result_.entries.push_back(value);
      if (count * (bits_ < 14 ? 8 : 2) > slots_.size()) rehash(bits_ + 1);
    }
    return std::move(result_);
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Slot {
    uint64_t value = 0;
    uint32_t index = kFree;
  };

  [[nodiscard]] size_t first_slot(uint64_t value) const { return hash_(value) >> (64 - bits_); }
  [[nodiscard]] size_t next_slot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  void rehash(unsigned bits) {
    bits_ = bits;
    slots_.assign(size_t{1} << bits, {});
    for (uint32_t index = 0; index < result_.entries.size(); ++index) {
      size_t slot = first_slot(result_.entries[index]);
      while (slots_[slot].index != kFree) slot = next_slot(slot);
      slots_[slot] = {result_.entries[index], index};
    }
  }

  Hash hash_;
  Equal equal_;
  unsigned bits_ = 0;
  std::vector<Slot> slots_;
  ValueDictionary result_;
};

}  // namespace

std::optional<ValueDictionary> dictionary_of(const HeldCells& cells) {
  const std::span<const uint64_t> values = cells.values();
  const size_t most_entries = std::min(kMostEntries, values.size() / 2);
  if (most_entries == 0) return std::nullopt;
  if (cells.field().type == Type::Text) {
    const auto hash = [&](uint64_t value) { return XXH3_64bits(cells.text(value).data(), cells.text(value).size()); };
    const auto equal = [&](uint64_t left, uint64_t right) { return cells.text(left) == cells.text(right); };
    return DictionaryBuilder(hash, equal).build(values, most_entries, false);
  }
  const auto hash = [](uint64_t value) { return (value ^ value >> 32U) * 0x9E3779B97F4A7C15; };
  return DictionaryBuilder(hash, std::equal_to()).build(values, most_entries, cells.field().type == Type::Label);
}

}  // namespace weft::columnar
