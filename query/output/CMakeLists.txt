weft_library(weft_output weft_model)
