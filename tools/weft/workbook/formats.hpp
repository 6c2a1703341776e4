#pragma once

#include "tools/weft/files/zip_archive.hpp"
#include "tools/weft/workbook/sheet_writer.hpp"

namespace weft {

void read_xlsx(const ZipArchive& archive, SheetWriter& writer);
void read_ods(const ZipArchive& archive, SheetWriter& writer);

}  // namespace weft
