pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
weft_library(weft_influxql weft_query)
target_link_libraries(weft_influxql PRIVATE PkgConfig::re2)
