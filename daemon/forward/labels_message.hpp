#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "daemon/forward/backlog.hpp"
#include "store/disk/bytes.hpp"
#include "store/store.hpp"

// The content of a message of attributes and units. docs/formats.md has its bytes.

namespace weft::forward {

struct Labels {
  /// The numbers are sent.
  enum class Kind : uint8_t { Attributes = 0, FillUnits = 1, SetUnits = 2 };

  Kind kind;
  std::string table;
  std::string sensor;                    ///< For attributes.
  std::vector<AttributeChange> changes;  ///< For units, by column.
};

/// Those that its id does not give it.
std::vector<Attribute> attributes_set_by_hand(const TableView& view, SensorId sensor);
/// How the named attributes of a sensor stand now. Nothing, if it has gone.
std::vector<Labels> attribute_labels(const std::string& table, const TableView& view, const std::string& sensor,
                                     const std::set<std::string>& names);
/// How a table's units stand now, in lists that each fit a message.
std::vector<Labels> unit_labels(const std::string& table, const Units& units, const UnitsBacklog& owed);

void write_labels(const Labels& labels, ByteWriter& out);
/// Throws Fault::Corrupt.
Labels read_labels(ByteReader& in);

}  // namespace weft::forward
