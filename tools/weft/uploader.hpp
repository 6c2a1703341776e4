#pragma once

#include <future>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ingest/report.hpp"
#include "store/model/batch.hpp"
#include "store/model/buffer.hpp"
#include "tools/weft/http_client.hpp"

namespace weft {

/// The argument `retry_for`.
std::optional<Duration> patience_in(const Parameters& arguments);

/// Sends batches in order, one request while the next is made. Every reading has its time, so it retries freely.
///
/// Narrow rows of one sensor and time share a line. If the daemon objects to such a request, it is sent again with a
/// line for each, so that a refusal costs no other reading.
class Uploader {
 public:
  /// Gives up on a daemon that is unavailable for `patience`. Without that, it waits for some minutes, but only for one
  /// that it has reached before: the address may be mistyped.
  Uploader(const Parameters& arguments, std::optional<Duration> patience) : client_(arguments), patience_(patience) {}

  /// Throws what made an earlier request fail.
  void send(const std::string& space, const Batch& batch);
  /// Returns when all that was sent is stored.
  void finish();
  /// Makes a call that is safe to repeat, after all that was sent, and returns its answer. Throws if it fails.
  std::string call(const HttpCall& call);
  std::set<std::string> tables_with_readings(const std::string& space);
  [[nodiscard]] std::string url() const { return client_.url(); }
  /// What the daemon has made of the readings so far, by their rows' lines. The refusals are given only once.
  Report take_report();

 private:
  struct Row {
    uint32_t end;  ///< In the body.
    uint32_t line;
  };
  struct Part {
    std::string space;
    Buffer<char> body;
    std::vector<Row> rows;
    size_t spared_bytes = 0;  ///< By rows that share lines.

    [[nodiscard]] std::string_view text() const { return {body.data(), body.size()}; }
    /// The same rows, each on a line of its own.
    [[nodiscard]] Part separated() const;
  };

  void start_filled_part();
  void wait();
  void post(size_t start, std::span<const Row> rows, Report& report);
  HttpReply send_patiently(const HttpCall& call);

  HttpClient client_;
  std::optional<Duration> patience_;
  Part filling_;
  Part sending_;
  Report report_;
  std::future<Report> request_;  ///< Last, so that it is waited for before the rest is gone.
};

}  // namespace weft
