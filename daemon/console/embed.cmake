# Usage: cmake -DOUTPUT=FILE.cpp -DFILES=A;B -P embed.cmake. Writes the definition of console_assets().
set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.json "application/json")
set(type.svg "image/svg+xml")

foreach(file IN LISTS FILES)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  if(NOT DEFINED type${extension})
    message(FATAL_ERROR "${file}: add a content type for ${extension} to ${CMAKE_CURRENT_LIST_FILE}")
  endif()
  if(name STREQUAL "index.html")
    set(path /)
  elseif(name STREQUAL "openapi.json")
    set(path /${name})
  else()
    set(path /console/${name})
  endif()
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND assets "      {\"${path}\", \"${type${extension}}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"daemon/console/assets.hpp\"

std::span<const weft::Asset> weft::console_assets() {
  using namespace std::literals;
  static constexpr Asset assets[] = {
${assets}  };
  return assets;
}
")
