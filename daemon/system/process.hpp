#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

// What the daemon sets for its whole process. Logging, `prepare_process` and `hold_signals` come before any thread.

namespace weft {

/// Logs to standard error: with the journal's priority prefixes under systemd, and with times elsewhere.
void start_logging();
/// `level` is one that the settings allow.
void set_log_level(const std::string& level);

/// Keeps new files private, and has the allocator reuse large blocks in proportion to the memory budget.
void prepare_process(size_t memory_bytes);

/// Gives the system back the freed pages that lie among those in use, which the allocator would keep for ever.
void release_free_memory();

/// Raises the limit on open descriptors as far as it goes, and returns it.
size_t raise_descriptor_limit();

/// Holds back SIGTERM, SIGINT and SIGHUP from every thread, for `wait_for_signal` to take.
void hold_signals();
/// The signal's number, or nothing if the time passes first.
std::optional<int> wait_for_signal(std::chrono::microseconds longest);

/// The CPU time that the calling thread has used.
std::chrono::nanoseconds thread_cpu_time();

}  // namespace weft
