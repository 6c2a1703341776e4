#include <gtest/gtest.h>

#include "daemon/http/compressor.hpp"
#include "daemon/http/timeouts.hpp"
#include "tests/daemon/wire.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

std::string compressed(std::string_view coding, std::string_view text) {
  std::string out;
  Compressor::for_client(coding)->compress(text, true, out);
  return out;
}

TEST(Receiver, RequestsComeOutTheSameWhereverTheirBytesAreCut) {
  const std::string wire =
      "\r\nPOST /a HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello\r\n"
      "POST /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\n0A\r\n0123\r\n\r\n89\r\n0\r\nT: 1\r\n\r\n"
      "POST /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"
      "GET /d?e HTTP/1.0\r\n\r\n";
  for (size_t step = 1; step <= wire.size(); ++step) {
    EXPECT_EQ(receive_in_steps(wire, step), "POST /a [hello]\nPOST /b [abc0123\r\n\r\n89]\nPOST /c []\nGET /d?e []\n")
        << step;
  }
}

TEST(Receiver, ABodyMayInflateToExactlyItsLimit) {
  for (const char* coding : {"gzip", "zstd"}) {
    for (const size_t size : {0, 255, 256, 257, 4096, 262'143, 262'144, 262'145}) {
      const std::string text(size, 'x');
      const std::string body = compressed(coding, text);
      const std::string wire = fmt::format("POST / HTTP/1.1\r\nContent-Encoding: {}\r\nContent-Length: {}\r\n\r\n{}",
                                           coding, body.size(), body);
      for (const size_t step : {1, 7, 10'000}) {
        EXPECT_TRUE(receive_in_steps(wire, step) == (size > 262'144 ? "refused" : "POST / [" + text + "]\n"))
            << coding << " " << size << " " << step;
      }
    }
  }
}

TEST(Receiver, AChunkSizeThatNeverEndsIsRefused) {
  EXPECT_EQ(receive_in_steps("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + std::string(70'000, '0'), 9000),
            "refused");
}

TEST(RequestBody, ALengthAloneClaimsNoMemory) {
  MemoryBudget budget(64 * kMiB);
  RequestBody trickle(budget, 8 * kMiB, 8 * kMiB, std::nullopt);
  ASSERT_TRUE(trickle.grow(3));
  EXPECT_EQ(budget.requests.used_bytes(), 512U);
  RequestBody brisk(budget, 8 * kMiB, 8 * kMiB, std::nullopt);
  ASSERT_TRUE(brisk.grow(64 * kKiB));
  EXPECT_EQ(brisk.room().size(), 8 * kMiB);
}

TEST(RequestBody, TheLastOfTheMemoryIsForSmallBodiesThatHaveArrived) {
  MemoryBudget budget(64 * kMiB);
  Reservation others(budget.requests);
  others.force_resize(11'900'000);
  EXPECT_FALSE(RequestBody(budget, kMiB, 100'000, std::nullopt).grow(100'000));
  EXPECT_FALSE(RequestBody(budget, kMiB, 1000, std::nullopt).grow(999));
  EXPECT_TRUE(RequestBody(budget, kMiB, 1000, std::nullopt).grow(1000));
}

class TimeoutsTest : public testing::Test {
 protected:
  Verdict at(std::chrono::milliseconds time, bool pressed = false, bool draining = false) {
    const Instant now = Instant(1h) + time;
    const Instant wanted_at = pressed ? now : Instant();
    return timeouts.judge(now, 60s, {wanted_at, wanted_at, draining});
  }
  void begin(Phase phase) {
    timeouts.enter(phase, 0);
    at(0s);
  }

  Timeouts timeouts;
};

TEST_F(TimeoutsTest, ABodyMayTrickleUntilOthersWait) {
  begin(Phase::Body);
  timeouts.note_progress(1);
  EXPECT_EQ(at(59s), Verdict::Stay);
  EXPECT_EQ(at(118s), Verdict::Stay);
  EXPECT_EQ(at(118s, true), Verdict::TooSlow);
  timeouts.note_progress(70'000);
  EXPECT_EQ(at(118s, true), Verdict::Stay);
  EXPECT_EQ(at(178s), Verdict::TimedOut);
}

TEST_F(TimeoutsTest, AHeadMayNotTrickleForEver) {
  begin(Phase::Head);
  timeouts.note_progress(1);
  EXPECT_EQ(at(60s), Verdict::TimedOut);
}

TEST_F(TimeoutsTest, WorkIsNeverTimedOutAndALiveStreamGetsAHeartbeat) {
  begin(Phase::Working);
  EXPECT_EQ(at(1h, true, true), Verdict::Stay);
  begin(Phase::Listening);
  EXPECT_EQ(at(14s, true), Verdict::Stay);
  EXPECT_EQ(at(15s), Verdict::Nudge);
}

}  // namespace
}  // namespace weft
