#include "store/local/codec/groups.hpp"

#include <algorithm>

#include "store/model/buffer.hpp"

namespace weft {
namespace {

constexpr size_t kLongRun = 128;
constexpr size_t kMostGroups = 32;

/// Calls `visit(start, length)` for each run of one group.
template <typename Visit>
void for_each_run(Runs runs, std::span<const uint64_t> group_of_run, size_t group, Visit visit) {
  for (size_t run = 0, start = 0; run < runs.size(); start += runs[run++]) {
    if (group_of_run[run] == group) visit(start, runs[run]);
  }
}

}  // namespace

bool has_long_runs(Runs runs, size_t values) { return !runs.empty() && values >= runs.size() * kLongRun; }

Groups::Groups(std::span<const uint64_t> values, Runs runs,
               const std::function<unsigned(std::span<const uint64_t>)>& kind_of)
    : values_(values), runs_(runs) {
  for (size_t run = 0, start = 0; run < runs.size(); start += runs[run++]) {
    const unsigned kind = kind_of(values.subspan(start, runs[run]));
    const size_t group = std::min<size_t>(std::ranges::find(kinds_, kind) - kinds_.begin(), kMostGroups - 1);
    if (group == kinds_.size()) kinds_.push_back(kind);
    group_of_run_.push_back(group);
  }
}

void Groups::write(const Encode& encode, ByteWriter& out) const {
  out.varint(kinds_.size());
  pack(group_of_run_, Effort::Quick, out);
  Buffer<uint64_t> values(values_.size());
  for (size_t group = 0; group < kinds_.size(); ++group) {
    Buffer<uint32_t> runs;
    uint64_t* end = values.data();
    for_each_run(runs_, group_of_run_, group, [&](size_t start, uint32_t length) {
      runs.push_back(length);
      end = std::copy_n(&values_[start], length, end);
    });
    encode(kinds_[group], {values.data(), end}, runs);
  }
}

void Groups::read(ByteReader& in, Runs runs, std::span<uint64_t> values, const Decode& decode) {
  const size_t groups = in.varint_up_to(kMostGroups);
  Buffer<uint64_t> group_of_run(runs.size());
  unpack(in, group_of_run);
  expect(std::ranges::all_of(group_of_run, [&](uint64_t group) { return group < groups; }), "a known group");
  Buffer<uint64_t> own_values(values.size());
  for (size_t group = 0; group < groups; ++group) {
    Buffer<uint32_t> own_runs;
    size_t count = 0;
    for_each_run(runs, group_of_run, group, [&](size_t /*start*/, uint32_t length) {
      own_runs.push_back(length);
      count += length;
    });
    decode(own_runs, std::span(own_values).first(count));
    const uint64_t* next = own_values.data();
    for_each_run(runs, group_of_run, group, [&](size_t start, uint32_t length) {
      std::copy_n(next, length, &values[start]);
      next += length;
    });
  }
}

}  // namespace weft
