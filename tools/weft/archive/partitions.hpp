#pragma once

#include <filesystem>
#include <string_view>

#include "store/model/names.hpp"

// An archive is laid out as Hive's tables are:
//
//     namespace=default/table=readings/month=2025-01/data.parquet
//     namespace=default/table=readings/_weft.json
//
// Readers pass over names that start with an underscore.

namespace weft::archive {

std::filesystem::path path_of_month(const TableName& table, std::string_view month);
std::filesystem::path path_of_ledger(const TableName& table);

/// What a file calls a column. Readers would hide one that has a partition key's name, so that gains a colon.
std::string field_name_of(std::string_view column);

}  // namespace weft::archive
