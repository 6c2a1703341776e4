weft_library(weft_routes weft_alerts weft_console weft_forward weft_influxql weft_upload PkgConfig::xxhash)
