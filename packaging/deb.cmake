# What `cpack` builds: weft_VERSION_ARCHITECTURE.deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Weft project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "daemon that stores sensor readings")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Weft takes readings over HTTP, UDP and MQTT, keeps them on disk by sensor and
by time, and answers queries over HTTP. This package has the daemon with its
web console, the weft client, and the systemd units.")
# procps has the kill(1) that reloads the service.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "init-system-helpers, procps, tzdata, systemd | systemd-standalone-sysusers | systemd-sysusers")
if(CMAKE_CROSSCOMPILING)  # This machine's dpkg does not know the libraries, so tools/arm64 names them.
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  string(PREPEND CPACK_DEBIAN_PACKAGE_DEPENDS "${WEFT_LIBRARY_PACKAGES}, ")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
