find_package(OpenSSL REQUIRED)
find_package(pugixml REQUIRED GLOBAL)
weft_library(weft_s3 weft_disk weft_net OpenSSL::Crypto pugixml::pugixml)
