#include "daemon/system/process.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include <malloc.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syslog.h>

#include "store/model/limits.hpp"
#include "store/model/parallel.hpp"

namespace weft {
namespace {

/// The journal adds the time itself, and reads each line's priority from a prefix.
class JournalSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    constexpr std::array kPriorities{LOG_DEBUG, LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR, LOG_CRIT, LOG_INFO};
    const std::string prefix = fmt::format("<{}>", kPriorities.at(message.level));
    std::string text = prefix;
    for (const char letter : message.payload) {
      text += letter;
      if (letter == '\n') text += prefix;
    }
    text += '\n';
    std::fwrite(text.data(), 1, text.size(), stderr);
  }
  void flush_() override {}
};

/// The variable is inherited, so it counts only if it names this process's own standard error.
bool logs_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

sigset_t steering_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void start_logging() {
  spdlog::sink_ptr sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  if (logs_to_journal()) sink = std::make_shared<JournalSink>();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("", std::move(sink)));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
}

void set_log_level(const std::string& level) { spdlog::set_level(spdlog::level::from_str(level)); }

void prepare_process(size_t memory_bytes) {
  umask(S_IRWXG | S_IRWXO);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a failed write, like a full disk.
#ifdef __GLIBC__
  // Bodies and result pieces come and go by the megabyte. Mapped or trimmed each time, they would be faulted in
  // afresh, which costs as much as parsing them.
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(std::min(memory_bytes / 128, 8 * kMiB)));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(std::min(memory_bytes / 32, 48 * kMiB)));
  // Each arena keeps the most that its threads ever needed, and `malloc_trim` leaves the free end of it. With fewer
  // than two for each core, the network threads wait for each other's.
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<size_t>(memory_bytes / (128 * kMiB), 1, 2 * parallel_width())));
#endif
}

void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void hold_signals() {
  const sigset_t signals = steering_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::optional<int> wait_for_signal(std::chrono::microseconds longest) {
  const sigset_t signals = steering_signals();
  const timespec timeout{longest.count() / 1'000'000, longest.count() % 1'000'000 * 1000};
  const int signal = sigtimedwait(&signals, nullptr, &timeout);
  return signal > 0 ? std::optional(signal) : std::nullopt;
}

}  // namespace weft
