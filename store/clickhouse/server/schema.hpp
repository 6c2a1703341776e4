#pragma once

#include "store/clickhouse/server/client.hpp"

namespace weft::clickhouse {

std::vector<std::string_view> table_names();
/// Its columns as SQL, for one of those tables.
std::string_view sorting_key(std::string_view table);
/// What a server calls its own share of a table.
std::string local_name(const ClickHouseOptions& options, std::string_view table);
/// The same with its database, as SQL.
std::string local_table(const ClickHouseOptions& options, std::string_view table);
/// Nothing, or the clause that sends a statement to every server, after a space.
std::string on_cluster(const ClickHouseOptions& options);

/// Creates the database and those of its tables that it lacks. One of format 1 lacks `series`.
void create_missing_tables(Client& client, const ClickHouseOptions& options);

}  // namespace weft::clickhouse
