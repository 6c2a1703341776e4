#pragma once

#include <array>
#include <functional>

#include "store/disk/folder.hpp"

namespace weft {

/// Decides what the disk has room for, so that freeing space never fails for want of it. Thread-safe.
///
/// Writes stop while some of the disk is still free. Since another program may take that too, a part of it is held in
/// two ballast files, which are emptied for as long as some work needs their room.
class DiskReserve {
 public:
  enum Ballast : uint8_t {
    ForManifest,  ///< Small, and always kept.
    ForSegments,  ///< Kept only while the disk is getting full.
  };

  DiskReserve(Folder& folder, uint64_t reserve_bytes) : folder_(folder), reserve_bytes_(reserve_bytes) {}

  /// Measures the disk, and returns why writes have to be refused, if they do.
  [[nodiscard]] std::optional<std::string> shortage();
  /// As of the last measurement.
  [[nodiscard]] bool is_short() const { return is_short_; }
  /// What work that frees nothing may take, without stopping writes.
  [[nodiscard]] uint64_t spare_bytes() const;
  /// The size to which segments are merged: small enough to rewrite in the ballast's room, and to drop often.
  [[nodiscard]] uint64_t segment_bytes() const;

  /// Runs `work`, and if it throws NoSpace runs it again in the ballast's room.
  void with(Ballast ballast, const std::function<void()>& work);
  void note_manifest_bytes(uint64_t bytes) { manifest_bytes_ = bytes; }
  /// Brings the ballast files to their sizes, as far as the disk has room.
  void refill();

 private:
  struct BallastFile {
    std::unique_ptr<File> file;
    std::atomic<uint64_t> size_bytes = 0;
    uint32_t borrowers = 0;
  };

  [[nodiscard]] uint64_t manifest_room(DiskSpace space) const;
  [[nodiscard]] uint64_t reserve_on(DiskSpace space) const;
  /// With what the ballast holds counted as free.
  [[nodiscard]] DiskSpace measure() const;
  /// These need `mutex_`.
  void empty(Ballast ballast);
  void resize(Ballast ballast, uint64_t wanted_bytes);

  Folder& folder_;
  uint64_t reserve_bytes_;
  std::atomic<uint64_t> manifest_bytes_ = 0;
  std::atomic<bool> is_short_ = false;
  std::mutex mutex_;
  std::array<BallastFile, 2> ballast_;
};

}  // namespace weft
