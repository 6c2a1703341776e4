#include "store/disk/log_reader.hpp"
#include "store/local/write/recovery.hpp"
#include "store/model/limits.hpp"
#include "tests/fuzz/store_input.hpp"

// A commit's catalog changes and its rows, replayed; and the same bytes as a log file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    const FileInMemory log(FileName{FileKind::Log}.header().append(in.rest()));
    for (const LogDamage& damage : read_log(log, 1, {1}, IfUnreadable::Throw, [](auto...) {})) {
      require(damage.offset + damage.size_bytes <= log.size(), "damage lies inside the log");
    }

    const std::string_view changes = in.text();
    ByteWriter commit;
    commit.raw(in.rest());
    end_commit(changes, commit);
    MemoryPool pool(16 * kMiB);
    Catalog catalog(pool);
    Slabs slabs(0);
    Memtable memtable(pool, slabs);
    replay_commit(commit.view(), catalog, memtable);

    Catalog reloaded(pool);
    catalog.write_whole([&](std::string_view part) { reloaded.apply(part); });
    require(reloaded.tables().size() == catalog.tables().size(), "a catalog reads back");
  });
}
