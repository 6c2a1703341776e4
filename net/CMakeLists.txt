pkg_check_modules(curl REQUIRED IMPORTED_TARGET GLOBAL libcurl>=7.87)
weft_library(weft_net weft_model PkgConfig::curl)
