#include "daemon/inputs/topic_times.hpp"

#include <algorithm>
#include <vector>

#include <spdlog/spdlog.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

using std::chrono::steady_clock;

constexpr std::string_view kFileName = "mqtt.topics";
constexpr std::string_view kHeader{"WFTQ\1\0\0\0", 8};
/// The record with this in place of a topic holds the newest forgotten time.
constexpr uint64_t kForgottenTopics = UINT64_MAX;
constexpr size_t kBudgetBytesPerTopic = 1024;
/// How many records are read or written at a time, and how many outdated ones a small file may hold.
constexpr size_t kManyRecords = 16'384;
constexpr std::chrono::seconds kSyncPeriod{10};

template <typename Record>
std::string_view bytes_of(std::span<const Record> records) {
  return {reinterpret_cast<const char*>(records.data()), records.size_bytes()};
}

}  // namespace

TopicTimes::TopicTimes(const std::filesystem::path& folder, MemoryBudget& budget)
    : path_(folder / kFileName), most_topics_(budget.total_bytes / kBudgetBytesPerTopic), memory_(budget.catalog) {
  try {
    if (files_->exists(path_)) load();
  } catch (const Error& error) {
    spdlog::warn("MQTT: starting without {}: {}", kFileName, error.what());
  }
}

TopicTimes::~TopicTimes() {
  next_sync_ = {};
  if (file_ || is_failing_) record({});
}

// Records need no checksum: a torn or damaged one is of a topic that does not exist.
void TopicTimes::load() {
  const auto file = files_->open(path_);
  std::string header(kHeader.size(), '\0');
  file->read(0, header);
  if (header != kHeader) fail(Fault::Corrupt, "it is damaged");
  std::vector<Record> records(kManyRecords);
  const std::span<char> room(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
  for (uint64_t offset = kHeader.size(); offset < file->size(); offset += room.size()) {
    for (const Record& record : std::span(records).first(file->read(offset, room) / sizeof(Record))) raise(record);
  }
  is_new_ = false;
}

Time TopicTimes::newest(uint64_t topic) const {
  const std::scoped_lock lock(mutex_);
  const auto found = times_.find(topic);
  return found == times_.end() ? newest_forgotten_ : found->second;
}

void TopicTimes::record(const Times& times) {
  const std::scoped_lock lock(mutex_);
  std::vector<Record> changes;
  for (const auto& [topic, time] : times) {
    if (raise({topic, time})) changes.push_back({topic, time});
  }
  memory_.force_resize(times_.bucket_count() * sizeof(Record));
  if (is_failing_ && steady_clock::now() < next_sync_) return;
  try {
    save(changes);
    is_failing_ = false;
  } catch (const Error& error) {
    if (!is_failing_) spdlog::warn("MQTT: cannot write {}, and trying again: {}", kFileName, error.what());
    is_failing_ = true;
    file_.reset();
    next_sync_ = steady_clock::now() + kSyncPeriod;
  }
}

bool TopicTimes::raise(Record record) {
  if (record.time <= newest_forgotten_) return false;
  Time& time =
      record.topic == kForgottenTopics ? newest_forgotten_ : times_.try_emplace(record.topic, kMinTime).first->second;
  if (record.time <= time) return false;
  time = record.time;
  if (times_.size() > most_topics_) forget_oldest();
  return true;
}

void TopicTimes::forget_oldest() {
  std::vector<Time> times;
  times.reserve(times_.size());
  for (const auto& [topic, time] : times_) times.push_back(time);
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  newest_forgotten_ = *middle;
  erase_if(times_, [&](const auto& entry) { return entry.second <= newest_forgotten_; });
}

void TopicTimes::save(std::span<const Record> changes) {
  if (!file_ || file_records_ > 2 * times_.size() + kManyRecords) return rewrite();
  if (!changes.empty()) {
    file_->append(bytes_of(changes));
    file_records_ += changes.size();
    is_synced_ = false;
  }
  if (is_synced_ || steady_clock::now() < next_sync_) return;
  file_->sync();
  is_synced_ = true;
  next_sync_ = steady_clock::now() + kSyncPeriod;
}

void TopicTimes::rewrite() {
  const std::filesystem::path draft = path_.native() + ".new";
  file_ = files_->create(draft);
  file_->append(kHeader);
  std::vector<Record> records{{kForgottenTopics, newest_forgotten_}};
  for (const auto& [topic, time] : times_) {
    if (records.size() == kManyRecords) file_->append(bytes_of<Record>(std::exchange(records, {})));
    records.push_back({topic, time});
  }
  file_->append(bytes_of<Record>(records));
  file_->sync();
  files_->rename(draft, path_);
  files_->sync_directory(path_.parent_path());
  file_records_ = times_.size();
  is_synced_ = true;
}

}  // namespace weft
