#include "store/local/backup/pinned_folder.hpp"

#include <deque>
#include <ranges>

#include "store/disk/checked_file.hpp"
#include "store/disk/log_reader.hpp"
#include "store/local/segment/segment_check.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kPieceBytes = 256 * kKiB;

class PinnedFolder final : public PinnedFiles {
 public:
  PinnedFolder(const Folder& folder, const Manifest& manifest, bool with_logs, std::unique_ptr<Folder> owned = {})
      : owned_(std::move(owned)) {
    check_copies(read_copies(folder, FileKind::Manifest, 0));
    add_bytes({FileKind::Manifest}, std::make_shared<std::string>(manifest_file(manifest).view()));
    for (const uint64_t number : manifest.catalogs) {
      Copies copies = read_copies(folder, FileKind::Catalog, number);
      check_copies(copies);
      const auto bytes = std::make_shared<std::string>(std::move(copies[copies[0].problem ? 1 : 0].bytes));
      for (const Copy& copy : copies) add_bytes(copy.name, bytes);
    }
    add_segments(manifest);
    for (const FileName& name : with_logs ? folder.list() : std::vector<FileName>{}) {
      if (name.kind == FileKind::Log && name.number >= manifest.flushed_to.log)
        add_log(name, folder.open(name), manifest.store_id);
    }
  }

  bool back_up(const std::set<std::string>& held, std::string& piece) override {
    while (!sources_.empty() && offset_ == 0 && held.contains(sources_.front().name.text())) sources_.pop_front();
    if (sources_.empty()) return false;
    const Source& source = sources_.front();
    if (offset_ == 0) piece += fmt::format("{} {}\n", source.name.text(), source.size_bytes);
    const size_t size = std::min<uint64_t>(kPieceBytes, source.size_bytes - offset_);
    piece.resize(piece.size() + size);
    source.read(offset_, std::span(piece).last(size));
    offset_ += size;
    if (offset_ == source.size_bytes) {
      sources_.pop_front();
      offset_ = 0;
    }
    return true;
  }

  std::optional<CheckedPart> verify() override {
    if (checks_.empty()) return std::nullopt;
    CheckedPart part = checks_.front()();
    checks_.pop_front();
    return part;
  }

 private:
  struct Source {
    FileName name;
    uint64_t size_bytes;
    std::function<void(uint64_t, std::span<char>)> read;
  };

  void check_copies(const Copies& copies) {
    for (const Copy& copy : copies) {
      checks_.emplace_back([part = CheckedPart{copy.name.text(), copy.bytes.size(), 0,
                                               copy.problem ? copy.problem->what() : ""}] { return part; });
    }
  }

  void add_bytes(FileName name, const std::shared_ptr<const std::string>& bytes) {
    sources_.push_back({name, bytes->size(), [bytes](uint64_t offset, std::span<char> into) {
                          bytes->copy(into.data(), into.size(), offset);
                        }});
  }

  void add_segments(const Manifest& manifest) {
    std::map<FileName, std::pair<std::shared_ptr<const SegmentFiles>, uint64_t>> used_bytes;
    for (const auto& segment : segments_by_place(manifest)) {
      checks_.emplace_back([segment] { return check_twins(*segment); });
      for (const KeyOrder order : kKeyOrders) {
        auto& [files, end] = used_bytes[segment->files->name(order)];
        files = segment->files;
        end = std::max(end, segment->copies[order].offset + segment->copies[order].size_bytes());
      }
    }
    // The newest go first, as compaction is soon done with those.
    for (const auto& [name, used] : used_bytes | std::views::reverse) {
      ++used.first->backups;
      const std::shared_ptr<const SegmentFiles> counted(used.first.get(),
                                                        [files = used.first](auto*) { --files->backups; });
      const auto read = [files = counted, order = static_cast<KeyOrder>(name.copy)](uint64_t offset,
                                                                                    std::span<char> into) {
        try {
          files->read(order, offset, into);
        } catch (const Error& error) {
          files->throw_if_taken_back();
          // One bad file must not stop a backup. Its twin goes too, and the receiver checks both.
          files->report_failure(order, offset, error);
        }
      };
      sources_.push_back({name, used.second, read});
    }
  }

  void add_log(FileName name, const std::shared_ptr<File>& file, uint64_t store_id) {
    if (has_commit(*file, store_id, name.number)) {
      sources_.push_back(
          {name, file->size(), [file](uint64_t offset, std::span<char> into) { file->read(offset, into); }});
    }
    checks_.emplace_back([name, file, store_id] {
      CheckedPart part{name.text(), file->size()};
      for (const LogDamage& damage : read_log(*file, store_id, {name.number}, IfUnreadable::Skip, [](auto...) {})) {
        if (!damage.is_tail) part.problem = fmt::format("at byte {}: a commit is corrupt", damage.offset);
      }
      return part;
    });
  }

  std::unique_ptr<Folder> owned_;
  std::deque<Source> sources_;
  uint64_t offset_ = 0;  ///< In the first source.
  std::deque<std::function<CheckedPart()>> checks_;
};

}  // namespace

std::unique_ptr<PinnedFiles> pin_folder(const Folder& folder, const Manifest& manifest, bool with_logs) {
  return std::make_unique<PinnedFolder>(folder, manifest, with_logs);
}

std::unique_ptr<PinnedFiles> pin_resting_folder(const Location& location) {
  auto owned =
      location.files->exists(location.path) ? std::make_unique<Folder>(location.files, location.path) : nullptr;
  if (!owned || !has_manifest(*owned)) {
    fail(Fault::NotFound, "{} has no manifest, so it is neither a data folder nor a finished backup", location.label);
  }
  Folder& folder = *owned;
  const Manifest manifest = read_manifest(std::make_shared<OpenFiles>(folder));
  return std::make_unique<PinnedFolder>(folder, manifest, true, std::move(owned));
}

Segments segments_by_place(const Manifest& manifest) {
  Segments segments;
  for (const auto& table : manifest.tables) std::ranges::copy(table.second->segments, std::back_inserter(segments));
  std::ranges::sort(segments, {}, [](const auto& segment) {
    return std::pair(segment->files->number(), segment->copies.by_sensor.offset);
  });
  return segments;
}

}  // namespace weft
