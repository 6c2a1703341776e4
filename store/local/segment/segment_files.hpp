#pragma once

#include <array>
#include <atomic>
#include <list>
#include <set>

#include "store/disk/bytes.hpp"
#include "store/disk/folder.hpp"
#include "store/table_view.hpp"

namespace weft {

inline constexpr std::array kKeyOrders{KeyOrder::BySensor, KeyOrder::ByTime};

constexpr KeyOrder twin_of(KeyOrder order) {
  return order == KeyOrder::BySensor ? KeyOrder::ByTime : KeyOrder::BySensor;
}

/// Something that each of the two stored tables has one of.
template <typename T>
struct Twins {
  T by_sensor{};
  T by_time{};

  T& operator[](KeyOrder order) { return order == KeyOrder::BySensor ? by_sensor : by_time; }
  const T& operator[](KeyOrder order) const { return order == KeyOrder::BySensor ? by_sensor : by_time; }
};

/// Keeps the few segment files open that were read last, so that their number never meets the descriptor limit.
/// Thread-safe.
class OpenFiles {
 public:
  explicit OpenFiles(Folder& folder) : folder_(folder) {}

  [[nodiscard]] Folder& folder() const { return folder_; }
  /// Throws Fault::Corrupt if there is no such file.
  [[nodiscard]] std::shared_ptr<const File> open(FileName name);
  void close(FileName name);

 private:
  Folder& folder_;
  std::mutex mutex_;
  std::list<std::pair<FileName, std::shared_ptr<const File>>> files_;  ///< The last used comes first.
};

/// The two files that one flush or compaction wrote. They hold any number of segments, so that a flush of many
/// tables or windows still costs two syncs. Thread-safe.
class SegmentFiles {
 public:
  SegmentFiles(std::shared_ptr<OpenFiles> open, uint64_t number, uint32_t format)
      : open_(std::move(open)), number_(number), format_(format) {}
  SegmentFiles(const SegmentFiles&) = delete;
  SegmentFiles& operator=(const SegmentFiles&) = delete;
  ~SegmentFiles();

  [[nodiscard]] uint64_t number() const { return number_; }
  [[nodiscard]] uint32_t format() const { return format_; }
  [[nodiscard]] FileName name(KeyOrder order) const {
    return {FileKind::Segments, number_, static_cast<uint64_t>(order)};
  }
  /// Of the two together.
  [[nodiscard]] uint64_t size_bytes() const { return size_bytes_; }
  void set_size_bytes(uint64_t bytes) { size_bytes_ = bytes; }

  /// These throw Fault::Corrupt if the bytes are missing or wrong, and Fault::Unavailable if the disk gives an error.
  void read(KeyOrder order, uint64_t offset, std::span<char> into) const;
  void check_header(KeyOrder order) const;

  /// Logs that a reader had to turn to the twin, and has compaction write both anew.
  void report_failure(KeyOrder order, uint64_t offset, const Error& error) const;
  [[nodiscard]] bool needs_repair() const { return needs_repair_; }
  /// Which of its segments, by their offsets in `by_sensor`, have failed in both twins.
  void note_unreadable(uint64_t offset) const;
  [[nodiscard]] bool has_unreadable(uint64_t offset) const;

  /// To be called when no manifest names them any more. They are removed when their last reader is done.
  void make_obsolete() const { is_obsolete_ = true; }
  /// Removes obsolete files now, whoever still reads them.
  void take_back() const;
  void throw_if_taken_back() const;
  /// How many backups are copying them.
  mutable std::atomic<uint32_t> backups = 0;

 private:
  std::shared_ptr<OpenFiles> open_;
  uint64_t number_;
  uint32_t format_;
  uint64_t size_bytes_ = 0;
  mutable std::atomic<bool> needs_repair_ = false;
  mutable std::atomic<bool> is_obsolete_ = false;
  mutable std::atomic<bool> is_taken_back_ = false;
  mutable std::mutex mutex_;
  mutable std::set<uint64_t> unreadable_;
};

}  // namespace weft
