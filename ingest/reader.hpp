#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <memory_resource>
#include <string_view>

#include "ingest/report.hpp"
#include "ingest/text/padded_text.hpp"
#include "ingest/topic_pattern.hpp"
#include "ingest/write_options.hpp"
#include "store/model/batch.hpp"

// Bytes in, batches out. Each thread keeps bounded caches of names, which it uses only within a call: so readers may
// take turns on a thread, and move between threads.

namespace weft {

class TextInput;

/// Reads one body, a bounded part at a time. Cheap to make. `options`, the text and `report` must outlive it.
///
/// Some bodies are gone through before any reading is given: CSV, SenML with units, and any that is checked for
/// duplicates. What grows with the body in those passes comes from `memory`, which may throw `Error` to refuse it.
class Reader {
 public:
  /// `whole` is false if `text` is only the first piece of a stream, which holds any CSV header: see `resume`.
  Reader(const WriteOptions& options, PaddedText text, Report& report, bool whole = true,
         std::pmr::memory_resource& memory = *std::pmr::new_delete_resource());
  Reader(Reader&& other) noexcept;
  ~Reader();

  /// Appends readings to `batch` until it holds about `batch_bytes`, or checks that much text. Returns whether there is
  /// more to do. A bad reading goes to the report. A body that is refused whole throws before any reading is given.
  bool read(Batch& batch, size_t batch_bytes);
  /// Whether what has been read so far is being checked, and will be read again.
  [[nodiscard]] bool is_checking() const;
  /// Whether a stream, having been read to its end, is to be resumed from its first piece.
  [[nodiscard]] bool wants_start() const;

  /// About what it keeps from one `read` to the next.
  [[nodiscard]] size_t size_bytes() const;

  /// The end of a piece that `read` has finished with: up to a record's limit, or one whole document.
  [[nodiscard]] std::string_view unread() const;
  /// Goes on with `text`: what was unread, and then more of the stream. Lines count on, and the dialect stays.
  void resume(PaddedText text, bool last);

 private:
  std::unique_ptr<TextInput> input_;
};

/// What is known of a message apart from its bytes.
struct MessageOrigin {
  TopicNames topic;
  /// For a message of unknown age: leaves out readings with no time of their own, and counts relative times from 1970.
  bool timed_only = false;
};

/// For a message whose readings may not all fit in memory.
struct BatchLimit {
  size_t bytes = SIZE_MAX;
  std::function<bool()> drain;  ///< Empties the batch when it has that size, or returns false to give up.
};

/// Appends all of a datagram or an MQTT message to `batch`, sharing slots with the messages already there.
/// Never throws for bad input: a message that is refused whole counts as one refusal.
void read_message(const WriteOptions& options, PaddedText message, Batch& batch, Report& report,
                  const MessageOrigin& origin = {}, const BatchLimit& limit = {});

}  // namespace weft
