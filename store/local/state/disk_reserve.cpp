#include "store/local/state/disk_reserve.hpp"

#include <spdlog/spdlog.h>

#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr uint64_t kLeastManifestRoom = 128 * kKiB;
constexpr uint64_t kMostSegmentBytes = 64 * kMiB;
/// The disk is getting full when less than this many reserves are free.
constexpr uint64_t kReservesOfWarning = 8;

uint64_t segment_bytes_on(DiskSpace space) { return std::min(kMostSegmentBytes, space.total_bytes / 64); }

}  // namespace

uint64_t DiskReserve::manifest_room(DiskSpace space) const {
  return std::min(kLeastManifestRoom, space.total_bytes / 32) + 4 * manifest_bytes_;
}

uint64_t DiskReserve::reserve_on(DiskSpace space) const {
  return std::max(std::min(reserve_bytes_, space.total_bytes / 8), 2 * manifest_room(space));
}

DiskSpace DiskReserve::measure() const {
  DiskSpace space = folder_.space();
  for (const BallastFile& each : ballast_) space.free_bytes += each.size_bytes;
  return space;
}

std::optional<std::string> DiskReserve::shortage() {
  const DiskSpace space = measure();
  const bool is_short = space.free_bytes < reserve_on(space);
  if (is_short_.exchange(is_short) != is_short) {
    is_short ? spdlog::error("the disk is nearly full: refusing writes")
             : spdlog::info("the disk has room again: taking writes");
  }
  if (!is_short) return std::nullopt;
  return fmt::format("the disk is full: less than the reserve of {} KiB is free; free some space, or delete readings",
                     reserve_on(space) / kKiB);
}

uint64_t DiskReserve::spare_bytes() const {
  const DiskSpace space = measure();
  return space.free_bytes - std::min(space.free_bytes, reserve_on(space));
}

uint64_t DiskReserve::segment_bytes() const { return segment_bytes_on(folder_.space()); }

void DiskReserve::empty(Ballast ballast) {
  ballast_[ballast].file = folder_.create({FileKind::Ballast, 0, ballast});
  ballast_[ballast].size_bytes = 0;
}

void DiskReserve::resize(Ballast ballast, uint64_t wanted_bytes) {
  BallastFile& held = ballast_[ballast];
  if (held.borrowers > 0) return;
  // One that an earlier run left is of unknown size.
  const bool is_left_over = !held.file && folder_.has({FileKind::Ballast, 0, ballast});
  if (is_left_over || held.size_bytes > 2 * wanted_bytes) empty(ballast);
  // It grows by a good step or not at all, so that an idle store writes nothing.
  wanted_bytes = std::min(wanted_bytes, held.size_bytes + folder_.space().free_bytes);
  if (wanted_bytes <= held.size_bytes + held.size_bytes / 4) return;
  if (!held.file) empty(ballast);
  folder_.throw_if_failed();
  held.file->allocate(wanted_bytes);
  held.size_bytes = wanted_bytes;
}

void DiskReserve::refill() {
  const std::lock_guard guard(mutex_);
  const DiskSpace space = measure();
  const uint64_t reserve = reserve_on(space);
  const bool is_getting_full = space.free_bytes < kReservesOfWarning * reserve;
  try {
    resize(ForManifest, manifest_room(space));
    resize(ForSegments, is_getting_full ? std::min(reserve / 2, 2 * segment_bytes_on(space)) : 0);
  } catch (const NoSpace&) {
    return;  // `shortage` says so.
  }
}

void DiskReserve::with(Ballast ballast, const std::function<void()>& work) {
  try {
    return work();
  } catch (const NoSpace&) {
    const std::lock_guard guard(mutex_);
    if (ballast_[ballast].size_bytes == 0 && ballast_[ballast].borrowers == 0) throw;
    empty(ballast);
    ++ballast_[ballast].borrowers;
  }
  const auto give_back = [&] {
    std::unique_lock lock(mutex_);
    --ballast_[ballast].borrowers;
    lock.unlock();
    try {
      refill();
    } catch (const Error& error) {
      spdlog::warn("the ballast will be refilled later: {}", error.what());
    }
  };
  try {
    work();
  } catch (...) {
    give_back();
    throw;
  }
  give_back();
}

}  // namespace weft
