weft_library(weft_routes weft_alerts weft_console weft_influxql weft_upload PkgConfig::xxhash)
