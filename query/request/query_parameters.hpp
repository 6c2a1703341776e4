#pragma once

#include "query/planning/query.hpp"
#include "query/request/cursors.hpp"
#include "query/request/presentation.hpp"

namespace weft {

/// A request for rows, taken apart.
struct ParsedRequest {
  Query query;
  Resources resources;  ///< Its `now` is that of the first page.
  Presentation presentation;
  Cursors cursors;
};

/// What a call's parameters mean when they are left out.
struct CallDefaults {
  std::string_view name;
  Shape shape = Shape::Rows;
  KeyOrder order = KeyOrder::ByTime;
};

/// Reads the parameters of any call that gives rows. Throws on a mistake.
ParsedRequest parse_request(const QueryRequest& request, const CallDefaults& call);

}  // namespace weft
