weft_library(weft_upkeep weft_view)
