#include "store/local/backup/backup_folder.hpp"

#include <charconv>
#include <random>

#include "store/disk/checked_file.hpp"
#include "store/disk/log_reader.hpp"
#include "store/local/backup/pinned_folder.hpp"
#include "store/local/segment/segment_check.hpp"

namespace weft {
namespace {

constexpr size_t kLongestLine = 100;
constexpr FileName kIncoming{FileKind::Incoming};
constexpr FileName kWritten{FileKind::Written};

/// Among the files that a manifest names, less those in `skipped`.
std::vector<CheckedPart> find_damage(const Folder& folder, const Manifest& manifest,
                                     const std::set<std::string>& skipped) {
  std::vector<CheckedPart> damaged;
  for (const uint64_t number : manifest.catalogs) {
    for (const Copy& copy : read_copies(folder, FileKind::Catalog, number)) {
      if (copy.problem) damaged.push_back({copy.name.text(), 0, 0, copy.problem->what()});
    }
  }
  const Segments segments = segments_by_place(manifest);
  for (const KeyOrder order : kKeyOrders) {
    for (const auto& segment : segments) {
      if (skipped.contains(segment->files->name(order).text())) continue;
      if (CheckedPart part = check_copy(*segment, order); !part.problem.empty()) damaged.push_back(std::move(part));
    }
  }
  return damaged;
}

bool has_both_copies(const std::vector<CheckedPart>& damaged) {
  std::set<FileName> names;
  for (const CheckedPart& part : damaged) names.insert(*FileName::parse(part.file));
  return std::ranges::any_of(
      names, [&](FileName name) { return name.copy == 0 && names.contains({name.kind, name.number, 1}); });
}

/// What a backup that was interrupted may have left.
std::set<FileName> read_written(const Folder& folder) {
  std::set<FileName> names;
  const Copy list = read_copy(folder, kWritten);
  if (list.problem) return names;
  read_checked_file(kWritten, list.bytes, [&](std::string_view content) {
    for (ByteReader in(content); !in.at_end();) {
      if (const auto name = FileName::parse(in.text())) names.insert(*name);
    }
  });
  return names;
}

}  // namespace

BackupFolder::BackupFolder(Location location)
    : location_(std::move(location)), folder_(location_.files, location_.path), written_(read_written(folder_)) {
  if (!has_manifest(folder_)) return;
  earlier_ = read_manifest(std::make_shared<OpenFiles>(folder_));
  written_.merge(earlier_->files());
  for (const FileName& name : earlier_->files()) held_.insert(name.text());
  for (const CheckedPart& part : find_damage(folder_, *earlier_, {})) held_.erase(part.file);
}

void BackupFolder::accept_manifest() {
  const Manifest& manifest =
      manifest_.emplace(parse_manifest_file(manifest_bytes_, std::make_shared<OpenFiles>(folder_)));
  if (earlier_ && (manifest.store_id != earlier_->store_id || manifest.sequence < earlier_->sequence)) {
    fail(Fault::Invalid, "{} holds a backup of {}, which this would replace; choose another folder", location_.label,
         manifest.store_id != earlier_->store_id ? "another store" : "a later state of the store");
  }
  const std::set<FileName> coming = manifest.files();
  for (const FileName& name : folder_.list()) {
    // Other programs name their logs by date, as in 20240101.log, and a restore would take those along.
    const bool is_log = name.kind == FileKind::Log;
    if (is_log && has_commit(*folder_.open(name), manifest.store_id, name.number)) written_.insert(name);
    if (written_.contains(name) || !(is_log || coming.contains(name))) continue;
    fail(Fault::Invalid,
         "{} is not this backup's, but is named like its files; move it, or give the backup its own folder",
         location_.label_of(name.text()));
  }
  written_.insert(coming.begin(), coming.end());
  ByteWriter names;
  for (const FileName& name : written_) names.text(name.text());
  const auto list = create_draft(kWritten);
  folder_.append(*list, checked_file(FileKind::Written, names.view()).view());
  publish_draft(*list, kWritten);
  folder_.sync();
}

std::unique_ptr<File> BackupFolder::create_draft(FileName name) {
  return folder_.create(location_.has_whole_files ? name : kIncoming);
}

void BackupFolder::publish_draft(File& file, FileName name) {
  folder_.sync(file);
  if (!location_.has_whole_files) folder_.rename(kIncoming, name);
}

void BackupFolder::receive(std::string_view bytes) {
  while (!bytes.empty()) {
    if (name_) {
      const std::string_view part = bytes.substr(0, left_bytes_);
      if (file_) {
        folder_.append(*file_, part);
      } else {
        manifest_bytes_ += part;
      }
      bytes.remove_prefix(part.size());
      left_bytes_ -= part.size();
    } else {
      line_ += bytes.front();
      bytes.remove_prefix(1);
      if (line_.back() == '\n' || line_.size() > kLongestLine) begin_file();
    }
    if (name_ && left_bytes_ == 0) end_file();
  }
}

void BackupFolder::begin_file() {
  const std::string line = std::exchange(line_, {});
  const size_t space = line.find(' ');
  name_ = FileName::parse(line.substr(0, space));
  const bool is_expected = name_ && (manifest_ ? name_->kind == FileKind::Log || written_.contains(*name_)
                                               : name_->kind == FileKind::Manifest);
  if (!is_expected || *std::from_chars(&line[space + 1], &line.back(), left_bytes_).ptr != '\n') {
    fail(Fault::Invalid, "the answer is not a backup that this weft knows; check the URL, or upgrade weft");
  }
  if (name_->kind == FileKind::Manifest) return;
  file_ = create_draft(*name_);
  ++report_.copied_files;
  report_.copied_bytes += left_bytes_;
}

void BackupFolder::end_file() {
  const FileName name = *std::exchange(name_, std::nullopt);
  if (file_) {
    publish_draft(*std::exchange(file_, nullptr), name);
    received_.insert(name);
    return;
  }
  accept_manifest();
}

CopyReport BackupFolder::finish(uint64_t unused_numbers) {
  if (name_ || !line_.empty() || !manifest_) fail(Fault::Unavailable, "the backup broke off; try again");
  Manifest& manifest = *manifest_;
  std::set<FileName> needed = manifest.files();
  for (const FileName& name : needed) {
    if (received_.contains(name)) continue;
    if (!held_.contains(name.text())) fail(Fault::Unavailable, "the backup came without {}; try again", name.text());
    ++report_.kept_files;
  }
  report_.damaged = find_damage(folder_, manifest, held_);
  if (earlier_ && has_both_copies(report_.damaged)) {
    fail(Fault::Corrupt, "{} and its twin both came damaged, so {} stays the earlier backup; back up to another folder",
         report_.damaged.front().file, location_.label);
  }
  manifest.next_file += unused_numbers;
  folder_.sync();
  write_manifest(folder_, manifest_file(manifest).view());

  needed.merge(received_);
  for (const FileName& name : written_) {
    if (!needed.contains(name)) folder_.discard(name);
  }
  folder_.sync();
  folder_.discard(kWritten);
  return report_;
}

CopyReport restore_backup(const Location& backup, const Location& data) {
  const std::unique_ptr<PinnedFiles> source = pin_resting_folder(backup);
  if (!Folder(data.files, data.path).list().empty()) {
    fail(Fault::Invalid, "{} holds Weft's files already; move them away, or choose another folder", data.label);
  }
  BackupFolder target(data);
  for (std::string piece; source->back_up({}, piece); piece.clear()) target.receive(piece);
  // Backups know files by name, so the restored store must not give its files the names that the original went on to
  // use.
  std::random_device random;
  return target.finish(std::uniform_int_distribution<uint64_t>(1'000'000, 99'000'000)(random));
}

}  // namespace weft
