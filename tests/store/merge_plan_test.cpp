#include "store/local/compaction/merge_plan.hpp"

#include <gmock/gmock.h>

#include "tests/store/scratch_store.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr Time kNoon = 1'750'000'000 * kSecond;
constexpr uint64_t kMillion = 1'000'000;

/// Segments get the generations 1, 2, 3 and so on, and take a byte for each cell.
class MergePlan : public testing::Test {
 protected:
  Segment& add(uint64_t cells, Time start = kNoon) {
    const auto segment = std::make_shared<Segment>();
    segment->generation = segments.size() + 1;
    segment->times = {start, start + kMinute};
    segment->cells = segment->copies.by_sensor.blocks_bytes = cells;
    segment->files = std::make_shared<SegmentFiles>(open_files, segment->generation, 2);
    segments.push_back(segment);
    return *segment;
  }

  /// The generations that go into each merge.
  [[nodiscard]] std::vector<std::vector<uint64_t>> planned() const {
    std::vector<std::vector<uint64_t>> merges;
    for (const Merge& merge : plan_merges(segments, rules)) {
      std::vector<uint64_t>& generations = merges.emplace_back();
      for (const auto& input : merge.inputs) generations.push_back(input->generation);
    }
    return merges;
  }

  ScratchStore scratch;  // For a folder, in which no segment is ever opened.
  Folder folder{posix_file_system(), scratch.options.folder / "other"};
  std::shared_ptr<OpenFiles> open_files = std::make_shared<OpenFiles>(folder);
  Segments segments;
  bool is_quiet = false;
  MergeRules rules{.is_settled = [this](const Segment&) { return is_quiet; },
                   .is_due = [](const Segment&) { return false; }};
};

TEST_F(MergePlan, SmallFlushesWaitUntilThereAreSix) {
  for (int flush = 0; flush < 5; ++flush) add(100);
  EXPECT_THAT(planned(), IsEmpty());
  add(100);
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(1, 2, 3, 4, 5, 6)));
}

TEST_F(MergePlan, LargeFlushesWaitUntilThereAreThirtyTwo) {
  for (int flush = 0; flush < 31; ++flush) add(300'000);
  EXPECT_THAT(planned(), IsEmpty());
  add(300'000);
  EXPECT_THAT(planned(), ElementsAre(SizeIs(32)));
}

TEST_F(MergePlan, ALullMergesTheNewestAndSparesAMuchLargerOne) {
  add(10 * kMillion).compacted_at = kNoon;
  add(1000);
  add(1000);
  is_quiet = true;
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(2, 3)));
  rules.fully = true;
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(1, 2, 3)));
}

TEST_F(MergePlan, ACompactedSegmentIsWrittenAgainOnlyIfItIsDue) {
  add(1000).compacted_at = kNoon;
  rules.fully = true;
  EXPECT_THAT(planned(), IsEmpty());
  rules.is_due = [](const Segment&) { return true; };
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(1)));
}

TEST_F(MergePlan, MonthsShareAWindowOnlyWhileTheyAreSparse) {
  rules.fully = true;
  add(1000);
  add(1000, kNoon + 30 * kDay);
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(1, 2)));
  segments.clear();
  add(10 * kMillion);
  add(10 * kMillion, kNoon + 30 * kDay);
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(1), ElementsAre(2)));
}

TEST_F(MergePlan, AMergeThatDoesNotFitTheDiskIsCutToItsNewest) {
  for (int flush = 0; flush < 4; ++flush) add(1000);
  rules.fully = true;
  rules.most_bytes = 2500;
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(3, 4)));
}

TEST_F(MergePlan, NothingIsMergedAcrossASegmentThatCannotBeRead) {
  for (int flush = 0; flush < 4; ++flush) add(1000);
  segments[1]->files->note_unreadable(0);
  rules.fully = true;
  EXPECT_THAT(planned(), ElementsAre(ElementsAre(3, 4)));
}

}  // namespace
}  // namespace weft
