pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
find_package(OpenSSL REQUIRED GLOBAL)

weft_library(weft_config weft_model weft_net PkgConfig::toml OpenSSL::Crypto)
target_compile_options(weft_config PRIVATE -Os)  # Runs once.
target_compile_definitions(weft_config PUBLIC WEFT_VERSION="${PROJECT_VERSION}")
