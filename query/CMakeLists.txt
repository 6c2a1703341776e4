weft_library(weft_query weft_pipeline weft_output)
weft_subdirectories()
