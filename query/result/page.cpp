#include "query/result/page.hpp"

namespace weft {

bool Page::next(Sheet& sheet) {
  while (!rest_ && sheets_->next(sheet)) {
    if (sheet.size() > rows_left_) {
      rest_ = result_.name_of(sheet.key(rows_left_));
      sheet.keep(0, rows_left_);
    }
    rows_left_ -= sheet.size();
    if (sheet.size() != 0) return true;
  }
  return false;
}

}  // namespace weft
