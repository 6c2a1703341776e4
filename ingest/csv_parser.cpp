#include "ingest/parser.hpp"
#include "store/model/error.hpp"

namespace weft {

std::unique_ptr<Parser> make_csv_parser(const ParseJob& /*job*/) { fail(Fault::Invalid, "CSV is not supported yet"); }

}  // namespace weft
