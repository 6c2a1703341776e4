#include "store/local/upkeep/backup_folder.hpp"

#include <charconv>
#include <random>

#include "store/disk/sealed_file.hpp"
#include "store/local/upkeep/pinned_folder.hpp"
#include "store/local/upkeep/segment_check.hpp"

namespace weft {
namespace {

constexpr size_t kLongestLine = 100;
constexpr FileName kIncoming{FileKind::Incoming};

/// Among the files that a manifest names, less those in `skipped`.
std::vector<CheckedPart> find_damage(const Folder& folder, const Manifest& manifest,
                                     const std::set<std::string>& skipped) {
  std::vector<CheckedPart> damaged;
  for (const uint64_t number : manifest.catalogs) {
    for (const Copy& copy : read_copies(folder, FileKind::Catalog, number)) {
      if (!copy.problem.empty()) damaged.push_back({copy.name.text(), 0, 0, copy.problem});
    }
  }
  for (const auto& table : manifest.tables) {
    for (const auto& segment : table.second.segments) {
      for (const KeyOrder order : kKeyOrders) {
        if (skipped.contains(segment->files->name(order).text())) continue;
        if (CheckedPart part = check_copy(*segment, order); !part.problem.empty()) damaged.push_back(std::move(part));
      }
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

/// Other programs name their logs by date, as in 20240101.log. One of Weft's whose first commit was cut short may
/// have only a part of its magic, or zeros.
void refuse_foreign_logs(const Folder& folder) {
  for (const FileName& name : folder.list()) {
    if (name.kind != FileKind::Log) continue;
    std::string magic(kFileHeaderBytes - sizeof kFormatVersion, '\0');
    magic.resize(folder.open(name)->read(0, magic));
    if (name.header().starts_with(magic) || magic == std::string(magic.size(), '\0')) continue;
    fail(Fault::Invalid, "{} is not Weft's, but is named like its logs; move it, or give the backup its own folder",
         (folder.path() / name.text()).string());
  }
}

}  // namespace

BackupFolder::BackupFolder(std::shared_ptr<FileSystem> files, const std::filesystem::path& path)
    : folder_(std::move(files), path) {
  refuse_foreign_logs(folder_);
  if (!has_manifest(folder_)) return;
  const Manifest manifest = read_manifest(folder_);
  earlier_ = {manifest.sequence, manifest.store_id};
  for (const FileName& name : manifest.files()) held_.insert(name.text());
  for (const CheckedPart& part : find_damage(folder_, manifest, {})) held_.erase(part.file);
}

void BackupFolder::receive(std::string_view bytes) {
  while (!bytes.empty()) {
    if (name_) {
      const std::string_view part = bytes.substr(0, left_bytes_);
      if (file_) {
        folder_.append(*file_, part);
      } else {
        manifest_ += part;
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
  if (!name_ || (name_->kind == FileKind::Manifest) != manifest_.empty() ||
      *std::from_chars(&line[space + 1], &line.back(), left_bytes_).ptr != '\n') {
    fail(Fault::Invalid, "the answer is not a backup that this weft knows; check the URL, or upgrade weft");
  }
  if (name_->kind == FileKind::Manifest) return;
  file_ = folder_.create(kIncoming);
  ++report_.copied_files;
  report_.copied_bytes += left_bytes_;
}

void BackupFolder::end_file() {
  const FileName name = *std::exchange(name_, std::nullopt);
  if (file_) {
    folder_.sync(*std::exchange(file_, nullptr));
    folder_.rename(kIncoming, name);
    received_.insert(name);
    return;
  }
  manifest_ = unseal_file(name, manifest_);
  const ManifestStamp stamp = stamp_of(manifest_);
  if (earlier_ && (stamp.store_id != earlier_->store_id || stamp.sequence < earlier_->sequence)) {
    fail(Fault::Invalid, "{} holds a backup of {}, which this would replace; choose another folder",
         folder_.path().string(),
         stamp.store_id != earlier_->store_id ? "another store" : "a later state of the store");
  }
}

CopyReport BackupFolder::finish(uint64_t unused_numbers) {
  if (name_ || !line_.empty() || manifest_.empty()) fail(Fault::Unavailable, "the backup broke off; try again");
  Manifest manifest = decode_manifest(manifest_, folder_);
  std::set<FileName> needed = manifest.files();
  for (const FileName& name : needed) {
    if (received_.contains(name)) continue;
    if (!held_.contains(name.text())) fail(Fault::Unavailable, "the backup came without {}; try again", name.text());
    ++report_.kept_files;
  }
  report_.damaged = find_damage(folder_, manifest, held_);
  if (earlier_ && has_both_copies(report_.damaged)) {
    fail(Fault::Corrupt, "{} and its twin both came damaged, so {} stays the earlier backup; back up to another folder",
         report_.damaged.front().file, folder_.path().string());
  }
  manifest.next_file += unused_numbers;
  folder_.sync();
  write_manifest(folder_, manifest);

  needed.merge(received_);
  for (const FileName& name : folder_.list()) {
    if (name.kind != FileKind::Manifest && !needed.contains(name)) folder_.discard(name);
  }
  return report_;
}

CopyReport restore_backup(const std::shared_ptr<FileSystem>& files, const std::filesystem::path& backup,
                          const std::filesystem::path& data) {
  const std::unique_ptr<PinnedFiles> source = pin_resting_folder(files, backup);
  if (!Folder(files, data).list().empty()) {
    fail(Fault::Invalid, "{} holds Weft's files already; move them away, or choose another folder", data.string());
  }
  BackupFolder target(files, data);
  for (std::string piece; source->back_up({}, piece); piece.clear()) target.receive(piece);
  // Backups know files by name, so the restored store must not give its files the names that the original went on to
  // use.
  std::random_device random;
  return target.finish(std::uniform_int_distribution<uint64_t>(1'000'000, 99'000'000)(random));
}

}  // namespace weft
