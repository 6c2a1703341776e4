#pragma once

#include <array>
#include <span>

#include "ingest/json/fields.hpp"

namespace weft {

/// The fields of one record that are its sensor, its time, and if it is narrow its column and value.
struct JsonRoles {
  /// Null for a part that is absent.
  using Parts = std::array<const JsonField*, kMaxKeyParts>;

  Parts sensor{};
  Parts time{};
  const JsonField* column = nullptr;
  const JsonField* value = nullptr;

  explicit JsonRoles(std::span<const JsonField> fields) {
    for (const JsonField& field : fields) {
      if (!can_hold_its_role(field)) continue;
      const JsonField*& best = holder(field.key->claim);
      if (best == nullptr || field.key->claim.rank <= best->key->claim.rank) best = &field;
    }
    if (column == nullptr || value == nullptr) column = value = nullptr;
  }

  /// Whether `field`, which is no half of a pair, won a role. If not, it is a cell.
  bool includes(const JsonField& field) {
    return field.key->claim.role != KeyRole::Plain && holder(field.key->claim) == &field;
  }

 private:
  static bool can_hold_its_role(const JsonField& field) {
    const KeyRole role = field.key->claim.role;
    if (role == KeyRole::Plain || is_half_of_pair(role)) return false;
    if (field.value.is_null()) return role == KeyRole::Value;
    // A bool is no name. As a time it is refused, and not passed over.
    return field.value.type != ValueType::Bool || role == KeyRole::Value || role == KeyRole::Timestamp;
  }

  const JsonField*& holder(const KeyClaim& claim) {
    if (claim.role == KeyRole::Sensor) return sensor[claim.part];
    if (claim.role == KeyRole::Timestamp) return time[claim.part];
    return claim.role == KeyRole::Column ? column : value;
  }
};

}  // namespace weft
