weft_subdirectories()
