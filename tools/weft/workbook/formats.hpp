#pragma once

#include "tools/weft/workbook/sheet_writer.hpp"
#include "tools/weft/zip_archive.hpp"

namespace weft {

void read_xlsx(const ZipArchive& archive, SheetWriter& writer);
void read_ods(const ZipArchive& archive, SheetWriter& writer);

}  // namespace weft
