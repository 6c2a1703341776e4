weft_library(weft_access weft_config)
