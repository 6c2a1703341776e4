weft_library(weft_view weft_catalog)
