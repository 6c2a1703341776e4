weft_library(weft_catalog weft_disk)
set_source_files_properties(admission.cpp logged_rows.cpp PROPERTIES COMPILE_OPTIONS -O3)
