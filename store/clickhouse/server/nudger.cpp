#include "store/clickhouse/server/nudger.hpp"

#include "store/clickhouse/server/schema.hpp"
#include "store/clickhouse/server/side_by_side.hpp"
#include "store/disk/bytes.hpp"

namespace weft::clickhouse {

void Nudger::nudge(const Report& replica, const Holdings& awaited) {
  const auto waited = steady_clock::now() - began_;
  if (waited < due_after_) return;
  due_after_ = waited * 3 / 2;
  std::vector<std::string_view> tables = table_names();
  std::erase_if(tables, [&](std::string_view table) { return !awaited.has_any_of(local_name(options_, table)); });
  side_by_side(tables.size(), [&](size_t each) {
    const bool is_catalog = tables[each] == "catalog";
    ByteWriter row;
    if (is_catalog) {
      row.fixed<uint64_t>(0);
    } else {
      row.text("nudge");  // A real `tbl` has a tab in it.
    }
    replica.client->insert(fmt::format("{} ({})", local_table(options_, tables[each]), is_catalog ? "origin" : "tbl"),
                           {}, row.view(), replica.fell_silent);
  });
}

}  // namespace weft::clickhouse
