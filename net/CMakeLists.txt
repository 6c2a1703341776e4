find_package(OpenSSL REQUIRED)
weft_library(weft_net weft_model OpenSSL::SSL)
