weft_library(weft_influxql weft_query)
target_link_libraries(weft_influxql PRIVATE PkgConfig::re2)
