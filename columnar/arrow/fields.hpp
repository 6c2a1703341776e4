#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <arrow_generated.h>

#include "columnar/cell_layout.hpp"
#include "columnar/schema.hpp"

namespace weft::columnar {

/// How an array's buffers, after that of its validity, hold its cells.
struct ArrayLayout {
  enum class Kind : uint8_t { Fixed, Offsets32, Offsets64, Views };

  Kind kind = Kind::Fixed;
  CellLayout cell;
};

/// Where a field lies in each record batch, and how.
struct ArrowField {
  size_t node = 0;
  size_t first_buffer = 0;  ///< Without the buffers of text that the arrays of views before it have.
  size_t views_before = 0;
  ArrayLayout layout;  ///< With a dictionary, that of the indices.
  std::optional<int64_t> dictionary;
  ArrayLayout entries;  ///< Of the dictionary.
};

struct ArrowSchema {
  Schema schema;
  std::vector<ArrowField> fields;
};

/// `size_bytes` is that of the message. Throws Fault::Invalid.
ArrowSchema read_schema(const ipc::Schema& source, size_t size_bytes);

}  // namespace weft::columnar
