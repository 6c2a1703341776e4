pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
weft_library(weft_system weft_config spdlog::spdlog PkgConfig::systemd)
