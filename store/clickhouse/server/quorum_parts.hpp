#pragma once

#include "store/clickhouse/server/database.hpp"

namespace weft::clickhouse {

/// Old servers never purge the part that each partition last got with `insert_quorum`, which format 1 used. This gives
/// that place to a row that no query reads. It does nothing while a replica is down.
void release_quorum_parts(Database& database, const std::stop_token& stop);

}  // namespace weft::clickhouse
